# One image for every role. Build it from the repository's root.
FROM python:3.12-slim

WORKDIR /source
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt '.[server]' \
    && useradd --uid 1000 --create-home readerstudy \
    && install --directory --owner readerstudy --mode 700 /data /backups

USER readerstudy
WORKDIR /data
ENV READERSTUDY_HOME=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
ENTRYPOINT ["readerstudy"]
