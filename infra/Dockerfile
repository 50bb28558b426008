# From the repository's root: docker build -f infra/Dockerfile -t clozetag:0.3.0.dev0 .
FROM python:3.11-slim-bookworm

RUN useradd --create-home --uid 1000 clozetag \
 && install -d -o clozetag /app /data
WORKDIR /app

# The libraries come before the code, so that a change to the code does not download them again.
# The default torch has CUDA. For a smaller image, name an index of CPU builds here.
ARG PIP_EXTRA_INDEX_URL=""
COPY pyproject.toml constraints.txt ./
RUN python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
      > requirements.txt \
 && pip install --no-cache-dir --constraint constraints.txt --requirement requirements.txt \
 && rm requirements.txt

COPY LICENSE README.md ./
COPY pipeline pipeline
RUN pip install --no-cache-dir --no-deps . \
 && rm -rf build pipeline/*.egg-info

# A number, so that Kubernetes can tell that it is not root.
USER 1000
# Ray's and MLflow's servers do not import clozetag, which would set these.
ENV HOME=/home/clozetag \
    RAY_USAGE_STATS_ENABLED=0 \
    MLFLOW_DISABLE_TELEMETRY=true \
    PYTHONUNBUFFERED=1
# Unless this file exists, a Ray head asks cloud metadata addresses where it runs.
RUN echo 'provider: {type: local}' > "$HOME/ray_bootstrap_config.yaml"

# Downloads the backbone and the POS model, and builds the starter model into ~/.cache.
RUN clozetag tag "Siemens bought Altair on Monday."
# Downloads the teacher's models, which `train` needs unless its recipe is `quick`.
RUN python -c "from clozetag.train.settings import TeacherSettings; import transformers as t; s = TeacherSettings(); \
[kind.from_pretrained(name) for name in (s.retriever, s.judge) for kind in (t.AutoModel, t.AutoTokenizer)]"
ENV HF_HUB_OFFLINE=1

COPY conf conf
COPY jobs jobs
COPY samples samples

# The build fails here if the image still needs the internet.
RUN --network=none clozetag tag "Siemens bought Altair on Monday."

CMD ["clozetag", "--help"]
