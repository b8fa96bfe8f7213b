FROM node:24-bookworm AS build
WORKDIR /source
COPY . .
RUN npm pack --pack-destination /tmp \
  && npm install --prefix /opt/advisor-ledger /tmp/advisor-ledger-*.tgz

FROM node:24-bookworm-slim
COPY --from=build /opt/advisor-ledger /opt/advisor-ledger
COPY --chmod=755 scripts/container-start.sh /usr/local/bin/container-start
RUN install -d -m 700 -o node -g node /data
ENV PATH=/opt/advisor-ledger/node_modules/.bin:$PATH ADVISOR_LEDGER_DATA=/data ADVISOR_LEDGER_HOST=0.0.0.0
USER node
VOLUME /data
EXPOSE 3000
HEALTHCHECK --start-period=60s CMD ["node", "-e", "fetch('http://127.0.0.1:3000/api/v1/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
CMD ["container-start"]
