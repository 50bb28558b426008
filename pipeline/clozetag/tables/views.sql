-- DuckDB views of this folder. Load them with `duckdb -init views.sql`, or execute this file's text.
-- Each run of clozetag writes this file again, with the folder's path at that time.

CREATE OR REPLACE MACRO clozetag_table(name) AS TABLE
SELECT * FROM read_parquet('{folder}/' || name || '/*.parquet', hive_partitioning = false);

CREATE OR REPLACE VIEW documents AS FROM clozetag_table('documents');
CREATE OR REPLACE VIEW events AS FROM clozetag_table('events');
CREATE OR REPLACE VIEW entities AS FROM clozetag_table('entities');
CREATE OR REPLACE VIEW rejects AS FROM clozetag_table('rejects');

-- Each event, with a list of the entities in its sentence.
CREATE OR REPLACE VIEW events_with_entities AS
SELECT events.*, coalesce(named.entities, []) AS entities
FROM events LEFT JOIN (
    SELECT source, doc_id, text_hash, sentence_start,
        list({'type': type, 'text': text, 'start_char': start_char, 'end_char': end_char, 'score': score}
            ORDER BY start_char) AS entities
    FROM entities
    GROUP BY source, doc_id, text_hash, sentence_start
) AS named USING (source, doc_id, text_hash, sentence_start);

-- For feeds that send corrections in later files: each doc_id once, from its latest source. That is the
-- one with the latest date; of those, one that still holds the document; of those, the last by name.
CREATE OR REPLACE VIEW latest_documents AS
FROM documents
QUALIFY row_number() OVER (PARTITION BY doc_id ORDER BY date DESC NULLS LAST, in_source DESC, source DESC) = 1;

CREATE OR REPLACE VIEW latest_events AS FROM events SEMI JOIN latest_documents USING (source, doc_id);
CREATE OR REPLACE VIEW latest_entities AS FROM entities SEMI JOIN latest_documents USING (source, doc_id);
