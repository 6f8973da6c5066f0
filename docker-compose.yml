# One Temporal server for several machines. It has no sign-in, so its ports are on loopback only:
# reach it from elsewhere through an SSH tunnel or a VPN. See docs/guides/operations.md.
name: forman

services:
  postgres:
    image: postgres:17.1
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      # The database has no published port.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-temporal}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --username=temporal]
      interval: 5s
      retries: 20

  temporal:
    image: temporalio/auto-setup:1.29.1
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${POSTGRES_PASSWORD:-temporal}
      # A finished run is what keeps its ticket from being picked again.
      DEFAULT_NAMESPACE_RETENTION: 2160h
    ports:
      - 127.0.0.1:7233:7233

  ui:
    image: temporalio/ui:2.34.0
    restart: unless-stopped
    depends_on:
      - temporal
    environment:
      TEMPORAL_ADDRESS: temporal:7233

  # The UI answers any Host, so without this proxy a web page could reach it through DNS rebinding.
  ui-proxy:
    image: nginx:1.27.3-alpine
    restart: unless-stopped
    depends_on:
      - ui
    configs:
      - source: ui-proxy
        target: /etc/nginx/conf.d/default.conf
    ports:
      - 127.0.0.1:8233:8080

configs:
  ui-proxy:
    content: |
      server {
        listen 8080 default_server;
        large_client_header_buffers 4 256k;
        return 403;
      }
      server {
        listen 8080;
        server_name localhost 127.0.0.1;
        location / { proxy_pass http://ui:8080; }
      }

volumes:
  postgres:
