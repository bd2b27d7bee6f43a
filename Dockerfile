FROM python:3.15-slim

WORKDIR /src
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home --uid 1000 irmaboard \
    && install -d -o irmaboard -m 700 /data

USER irmaboard
WORKDIR /home/irmaboard
ENV IRMABOARD_HOME=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
CMD ["irmaboard", "serve", "--host", "0.0.0.0"]
