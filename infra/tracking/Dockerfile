FROM python:3.11-slim-bookworm
RUN pip install --no-cache-dir 'mlflow[auth]==3.19.0' psycopg2-binary==2.9.13 boto3==1.45.11 \
    && useradd --create-home mlflow \
    && install -d -o mlflow /artifacts
COPY serve.sh /serve.sh
USER mlflow
WORKDIR /home/mlflow
ENTRYPOINT ["bash", "/serve.sh"]
