"""A real S3 server on loopback: MinIO, fetched once from conda-forge."""

import json
import os
import socket
import subprocess
import time
import uuid

import pytest

MINIO_VERSION = "2025.*"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} seconds."
        time.sleep(0.1)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="session")
def s3_environment():
    """Known before the server starts, so that a Ray started earlier can reach it."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}",
        "AWS_ACCESS_KEY_ID": "clozetag-tests",
        "AWS_SECRET_ACCESS_KEY": uuid.uuid4().hex,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@pytest.fixture(scope="session")
def s3_client(s3_environment, _isolated, tmp_path_factory):
    import boto3
    from rattler import Subdir

    from clozetag.text.conda import fetch_package

    program = fetch_package("minio-server", MINIO_VERSION, str(Subdir.current())) / "bin" / "minio"
    folder = tmp_path_factory.mktemp("minio")
    port = int(s3_environment["AWS_ENDPOINT_URL"].rpartition(":")[2])
    environment = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": s3_environment["AWS_ACCESS_KEY_ID"],
        "MINIO_ROOT_PASSWORD": s3_environment["AWS_SECRET_ACCESS_KEY"],
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",  # Else it asks its makers for a newer release.
    }
    command = [program, "server", "--quiet", "--address", f"127.0.0.1:{port}", folder / "data"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: listens(port) or server.poll() is not None)
            assert server.poll() is None, "MinIO did not start."
            yield boto3.Session().client("s3")
        finally:
            server.kill()


@pytest.fixture
def s3(s3_client):
    """The URL of a new, empty bucket."""
    bucket = f"test-{uuid.uuid4().hex[:12]}"
    s3_client.create_bucket(Bucket=bucket)
    return f"s3://{bucket}"


@pytest.fixture
def s3_prefix(s3, s3_client, monkeypatch):
    """The URL of a prefix. For the length of the test, the credentials open that prefix and nothing else."""
    import boto3
    import fsspec.config

    bucket = f"arn:aws:s3:::{s3.removeprefix('s3://')}"
    objects = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
    listing = {"StringLike": {"s3:prefix": ["team/*"]}}
    statements = [
        {"Effect": "Allow", "Action": objects, "Resource": [f"{bucket}/team/*"]},
        {"Effect": "Allow", "Action": ["s3:ListBucket"], "Resource": [bucket], "Condition": listing},
    ]
    sts = boto3.Session().client("sts", endpoint_url=s3_client.meta.endpoint_url)
    granted = sts.assume_role(
        RoleArn="arn:minio:iam:::role/unused",
        RoleSessionName="team",
        Policy=json.dumps({"Version": "2012-10-17", "Statement": statements}),
    )["Credentials"]
    credentials = {
        "aws_access_key_id": granted["AccessKeyId"],
        "aws_secret_access_key": granted["SecretAccessKey"],
        "aws_session_token": granted["SessionToken"],
    }
    for name, value in credentials.items():
        monkeypatch.setenv(name.upper(), value)
    # The shared Ray's workers have the root's key in their environment. These travel with the file system.
    monkeypatch.setitem(fsspec.config.conf, "s3", {"client_kwargs": credentials})
    return f"{s3}/team"
