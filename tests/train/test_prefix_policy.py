"""Under an S3 policy that opens one prefix of a bucket."""

import pytest

from annotate_helpers import run_annotate
from clozetag.errors import ClozetagError
from clozetag.services import storage
from clozetag.train.run import train
from models import tiny_settings


def test_train_and_annotate_stay_within_the_prefix(ray_cluster, tiny_backbone, s3_prefix, s3_client):
    bucket, _ = storage.s3_address(s3_prefix)
    with pytest.raises(PermissionError):
        storage.filesystem(s3_prefix)[0].ls(bucket)

    model = f"{s3_prefix}/model"
    summary = train(tiny_settings(tiny_backbone, model, fit={"rounds": 4, "checkpoint_rounds": 2}))
    s3_client.put_object(Bucket=bucket, Key="team/corpus/a.jsonl", Body=b'{"id": 1, "text": "Ana waved."}')
    first, second = (run_annotate(f"{s3_prefix}/corpus", f"{s3_prefix}/tags", model) for _ in range(2))
    assert (first.model.model_id, first.documents.tagged) == (summary.model_id, 1)
    assert second.documents.tagged == 0
    keys = [one["Key"] for one in s3_client.list_objects_v2(Bucket=bucket)["Contents"]]
    assert {key.split("/")[1] for key in keys} == {"model", "corpus", "tags"}


def test_checkpoints_outside_the_prefix_are_refused_before_any_work(s3_prefix):
    with pytest.raises(ClozetagError, match=r"Cannot use s3://.*/team\.checkpoints"):
        train(tiny_settings("", s3_prefix))
