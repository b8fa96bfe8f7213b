// ClickHouse's embedded build cannot listen on a port, so this answers for it as much of the HTTP interface as the
// official client uses. Usage: node front.js DATA_FOLDER PORT. It prints its URL once it listens.
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { INSTALLED } from "./start.js";

const { Session } = createRequire(join(INSTALLED, "package.json"))("chdb");

// A real server's limits, so that a request which it would refuse fails here too.
const LONGEST_URL = 1024 * 1024;
const LONGEST_FIELD = 128 * 1024;
const CONNECTIONS = 4;
const NOT_SETTINGS = /^(?:query|query_id|database|wait_end_of_query|default_format|param_.*)$/;
const ESCAPES = { n: "\n", t: "\t", r: "\r", 0: "\0" };

const [folder, port] = process.argv.slice(2);
const config = join(folder, "config.xml");
mkdirSync(folder, { recursive: true });
writeFileSync(
  config,
  `<clickhouse><backups><allowed_path>${join(folder, "backups")}</allowed_path></backups></clickhouse>`,
);

const idle = Array.from({ length: CONNECTIONS }, () => ({
  session: new Session(join(folder, "data"), { connectionArgs: [`--config-file=${config}`] }),
  settings: {},
}));
const waiting = [];

async function withConnection(work) {
  const connection = idle.pop() ?? (await new Promise((resolve) => waiting.push(resolve)));
  try {
    return await work(connection);
  } finally {
    if (waiting.length > 0) waiting.shift()(connection);
    else idle.push(connection);
  }
}

/** Over HTTP, the database and the settings last for one request. A connection keeps them. */
function prepare(connection, fields) {
  const settings = Object.fromEntries([...fields].filter(([name]) => !NOT_SETTINGS.test(name)));
  const changes = Object.keys({ ...connection.settings, ...settings })
    .filter((name) => settings[name] !== connection.settings[name])
    .map((name) => `${name} = ${name in settings ? `'${settings[name]}'` : "default"}`);
  if (changes.length > 0) connection.session.query(`set ${changes}`);
  connection.settings = settings;
  connection.session.query(`use ${fields.get("database") ?? "default"}`);
}

async function answer(request) {
  const fields = new URL(request.url, "http://front").searchParams;
  const body = Buffer.concat(await request.toArray());
  const isForm = request.headers["content-type"]?.startsWith("multipart/");
  if (isForm)
    for (const field of await new Response(body, { headers: request.headers }).formData()) fields.set(...field);
  if ([...fields.values()].some((value) => Buffer.byteLength(value) > LONGEST_FIELD))
    throw new Error("Code: 1000. DB::Exception: Field value too long. (POCO_EXCEPTION)");
  const query = fields.get("query") ?? body.toString();
  const parameters = [...fields]
    .filter(([name]) => name.startsWith("param_"))
    .map(([name, value]) => [
      name.slice("param_".length),
      value.replace(/\\(.)/gs, (_, sign) => ESCAPES[sign] ?? sign),
    ]);

  return withConnection(async (connection) => {
    prepare(connection, fields);
    const { session } = connection;
    const [, table, inFormat] = /^insert into (\w+) format (\w+)$/i.exec(query) ?? [];
    if (table) return void (await session.insert({ table, format: inFormat, values: body }));
    const options = { format: /\sFORMAT (\w+)$/.exec(query)?.[1] ?? fields.get("default_format") ?? "TabSeparated" };
    const result = await (parameters.length > 0
      ? session.queryBindAsync(query, Object.fromEntries(parameters), options)
      : session.queryAsync(query, options));
    return result.bytes();
  });
}

const server = createServer({ maxHeaderSize: LONGEST_URL, keepAliveTimeout: 30_000 }, (request, response) =>
  answer(request).then(
    (bytes) => response.end(bytes),
    (error) => response.writeHead(500).end(error.message.slice(error.message.indexOf("Code:"))),
  ),
);
await once(server.listen(Number(port), "127.0.0.1"), "listening");
console.log(`http://127.0.0.1:${server.address().port}`);
