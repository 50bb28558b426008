# Ray, MLflow and an S3 store on one machine. docs/deployment.md has the commands.
name: clozetag

x-s3-key: &s3-key
  AWS_ACCESS_KEY_ID: clozetag
  AWS_SECRET_ACCESS_KEY: ${CLOZETAG_S3_SECRET:?put a random secret in infra/.env}

x-s3: &s3
  <<: *s3-key
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"

x-image: &image
  image: clozetag:0.3.0.dev0
  pull_policy: never
  init: true

x-ray: &ray
  <<: *image
  restart: unless-stopped
  shm_size: 2gb # Ray's object store.
  environment:
    <<: *s3
    MLFLOW_TRACKING_URI: http://mlflow:5000
    RAY_AUTH_MODE: token
    RAY_AUTH_TOKEN: ${CLOZETAG_RAY_TOKEN:?put a random secret in infra/.env}

x-worker: &worker
  <<: *ray
  command: ray start --block --address=head:6379 --object-store-memory=1000000000
  depends_on:
    head: {condition: service_healthy}

services:
  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 gateway asks for the key, so the parts behind it listen within the container alone.
    entrypoint: [weed]
    command: >-
      server -dir=/data -ip=127.0.0.1 -volume.max=0 -master.volumeSizeLimitMB=256
      -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *s3-key
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]

  buckets:
    <<: *image
    build: {context: .., dockerfile: infra/Dockerfile}
    environment:
      <<: *s3
      AWS_RETRY_MODE: standard
      AWS_MAX_ATTEMPTS: "12" # Waits for the store to start.
    command:
      - python
      - -c
      - |
        import boto3
        s3 = boto3.client("s3")
        for name in {"news", "mlflow"} - {bucket["Name"] for bucket in s3.list_buckets().get("Buckets", [])}:
            s3.create_bucket(Bucket=name)
    depends_on: [s3]

  mlflow:
    <<: *image
    restart: unless-stopped
    command: >-
      mlflow server --host=0.0.0.0 --port=5000 --workers=1
      --allowed-hosts=mlflow:5000,localhost:5000,127.0.0.1:5000
      --backend-store-uri=sqlite:////data/mlflow.db --artifacts-destination=s3://mlflow
    environment:
      <<: *s3
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false" # Processes for features that clozetag does not use.
    ports: ["127.0.0.1:5000:5000"] # It has no login.
    volumes: ["mlflow:/data"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:5000/health')"]
      interval: 10s
      start_period: 2m
    depends_on:
      buckets: {condition: service_completed_successfully}

  head:
    <<: *ray
    # With no CPUs of its own it runs the job's driver, and leaves tagging and training to the workers.
    command: >-
      ray start --block --head --port=6379 --num-cpus=0 --dashboard-host=0.0.0.0
      --object-store-memory=1000000000
    ports: ["127.0.0.1:8265:8265"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8265/api/gcs_healthz')"]
      interval: 10s
      start_period: 2m
    depends_on:
      mlflow: {condition: service_healthy}

  worker: *worker

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}

volumes:
  s3:
  mlflow:
