services:
  ledger:
    build: .
    restart: unless-stopped
    # The server speaks plain HTTP, so put a proxy with TLS in front of this port.
    ports:
      - "127.0.0.1:3000:3000"
    environment:
      ADVISOR_LEDGER_URL: ${ADVISOR_LEDGER_URL:-http://localhost:3000}
    volumes:
      - data:/data
    cap_drop: [ALL]

volumes:
  data:
