import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { onTestFinished } from "vitest";
import { openStoresAt } from "@/db/open";
import { clickHouse, storesOnClickHouse } from "../support/clickhouse";
import { testLedgerOn } from "../support/ledger";

export const onSqlite = async (path = ":memory:") => testLedgerOn(await openStoresAt(path));

export const onClickHouse = async (path = undefined, url = clickHouse.url) =>
  testLedgerOn(await storesOnClickHouse(path, { url: new URL(url), cluster: undefined }));

/** An answer without what depends on when it was imported, or is a store's own business. */
export const comparable = (answer) =>
  JSON.parse(JSON.stringify(answer), (key, value) =>
    /^(?:started|heartbeat|imported|updated|finished|(?:first|last)_heard)_at$|^cursor$/.test(key)
      ? undefined
      : key === "next_cursor"
        ? value !== null
        : value,
  );

/**
 * Stands between the ledger and ClickHouse. From the insert that `breakAt` counts down to, every connection is cut
 * until `mend`. With `isStored`, that insert gets through and only its answer is lost. `intercepts` can answer in its place.
 */
export async function relay(intercepts = (_request, _response) => false) {
  const state = { insertsLeft: Number.POSITIVE_INFINITY, isStored: false, isDown: false, table: "", refused: 0 };
  const server = createServer((request, response) => {
    if (intercepts(request, response)) return;
    const isBreaking =
      !state.isDown &&
      new URL(request.url, "http://relay").searchParams.get("query")?.startsWith(`insert into ${state.table}`) &&
      state.insertsLeft-- === 0;
    state.isDown ||= Boolean(isBreaking);
    if (state.isDown) state.refused++;
    if (state.isDown && !(isBreaking && state.isStored)) return request.socket.destroy();
    const onward = forward(
      new URL(request.url, clickHouse.url),
      { method: "POST", headers: request.headers },
      (answer) =>
        isBreaking
          ? answer.resume() && request.socket.destroy()
          : answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on("error", () => request.socket.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    state,
    breakAt: (insertsLeft, isStored = false) => Object.assign(state, { insertsLeft, isStored }),
    breakAfter: (table) => Object.assign(state, { insertsLeft: 0, isStored: true, table }),
    cut: () => Object.assign(state, { isDown: true }),
    mend: () => Object.assign(state, { insertsLeft: Number.POSITIVE_INFINITY, isDown: false }),
  };
}
