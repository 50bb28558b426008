"""Sources that change or hang up while they are read, and output folders that come to harm."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from annotate_helpers import InlinePool, everything, ids, rows, run_annotate, write_jsonl
from clozetag.annotate import scheduler
from clozetag.annotate.scan import Scanner
from clozetag.errors import ClozetagError
from clozetag.tables.forget import forget
from clozetag.tables.status import read_status

MANY = {f"{n:02d}": f"Ana counted {n}." for n in range(40)}


@pytest.fixture
def web():
    """Sends `body`, with each of `statuses` in turn and then 200, until `hang_up` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status = server.statuses.pop(0) if server.statuses else 200
            self.send_response(status)
            self.send_header("Content-Length", str(len(server.body)))
            self.end_headers()
            for start in range(0, len(server.body), 4096):
                if server.hang_up.is_set():
                    return
                self.wfile.write(server.body[start : start + 4096])

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.statuses, server.hang_up, server.handle_error = [], threading.Event(), lambda *_: None
    server.url = f"http://127.0.0.1:{server.server_port}/a.jsonl"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_web_server_that_is_busy_for_a_moment(web, out, model):
    web.body, web.statuses = b'{"text": "Ana waved."}\n', [503, 200, 502, 200, 429]
    summary = run_annotate(web.url, out, model)
    assert (summary.documents.tagged, summary.exit_status) == (1, 0)


def test_a_web_server_is_not_kept_waiting_while_documents_are_tagged(web, out, model, monkeypatch):
    class Slow(InlinePool):
        def take(self):
            web.hang_up.set()
            return super().take()

    monkeypatch.setattr(scheduler, "MIN_BATCH_CHARS", 1)
    monkeypatch.setattr(scheduler, "DEFAULT_BATCH_CHARS", 1)
    lines = (json.dumps({"id": n, "text": text, "rest": "x" * 500_000}) for n, text in MANY.items())
    web.body = "\n".join(lines).encode()  # More than the sockets hold.
    summary = run_annotate(web.url, out, model, Slow())
    assert (summary.documents.tagged, summary.exit_status) == (40, 0)


@pytest.mark.parametrize("caught", ["half written", "moved aside"])
def test_a_file_caught_in_the_middle_of_an_export_loses_nothing(corpus, out, model, caught, monkeypatch):
    write_jsonl(corpus / "archive.jsonl", MANY)
    whole = {"x": "Bo waved.", "y": "Cy waved."}
    source = write_jsonl(corpus / "a.jsonl", whole)
    run_annotate(corpus, out, model)
    if caught == "half written":
        write_jsonl(source, {"x": whole["x"]})
    else:
        source.unlink()
    read = Scanner.read
    with monkeypatch.context() as patch:
        patch.setattr(Scanner, "read", lambda *arguments: (read(*arguments), write_jsonl(source, whole)))
        assert run_annotate(corpus, out, prune=True).documents.removed == 0
    assert run_annotate(corpus, out, prune=True).documents.tagged == 0
    assert ids(out, in_source=True) == [*MANY, *whole]


def test_a_huge_id_is_not_stored_with_each_of_many_mentions(corpus, out, model, monkeypatch):
    monkeypatch.setattr("clozetag.annotate.batches.MAX_STORED_CHARS", 1_000_000)
    write_jsonl(corpus / "a.jsonl", {"a": "Ana waved. " * 100, "b" * 10_000: "Ana waved. " * 100})
    run_annotate(corpus, out, model)
    assert (ids(out), ids(out, "rejects")) == (["a"], ["b" * 10_000])


def test_forgetting_reaches_a_broken_row_whose_id_cannot_be_read(corpus, out, model):
    broken = ['{"text": "Quokka "denied" it.", "id": "case-41"}', '{"id": "y", "text": 7}']
    write_jsonl(corpus / "a.jsonl", broken)
    run_annotate(corpus, out, model)
    assert "Quokka" in everything(out)
    forget(str(out), ["case-41"])
    assert "Quokka" not in everything(out)
    write_jsonl(corpus / "a.jsonl", broken)
    run_annotate(corpus, out)
    assert {row["position"]: row["excerpt"] for row in rows(out, "rejects")} == {1: "", 2: broken[1]}


def test_a_flipped_bit_in_a_table_is_named_and_not_copied_on(corpus, out, model):
    write_jsonl(corpus / "a.jsonl", {"x": "Quokka waved."})
    run_annotate(corpus, out, model)
    table = out / "entities" / "part-00000.parquet"
    table.write_bytes(table.read_bytes().replace(b"Quokka", b"Quokkc", 1))
    write_jsonl(corpus / "b.jsonl", {"y": "Bo waved."})
    with pytest.raises(ClozetagError, match=r"entities/part-00000\.parquet is damaged"):
        run_annotate(corpus, out)


def test_stray_files_among_the_records_are_passed_over(corpus, out, model):
    write_jsonl(corpus / "a.jsonl", {"x": "Ana waved."})
    run_annotate(corpus, out, model)
    manifest = out / "_clozetag" / "parts" / "part-00000.json"
    shutil.copy(manifest, f"{manifest}.bak")
    (out / "_runs" / "notes.json").write_text("to do")
    write_jsonl(corpus / "b.jsonl", {"y": "Bo waved."})
    run_annotate(corpus, out)
    status = read_status(str(out))
    assert (status.rows["documents"], len(status.runs)) == (2, 2)
    write_jsonl(corpus / "c.jsonl", {"z": "Cy waved."})
    assert run_annotate(corpus, out, dry_run=True).documents.tagged == 1
