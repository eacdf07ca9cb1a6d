// Ships a parcel in the way that its argument names.
import fs from "node:fs";
import http from "node:http";
import { setTimeout } from "node:timers/promises";
import { read, write } from "../../../../sdk/node/index.cjs";

const way = process.argv[2];
const busy = new Error("busy");
const options = {
  identity: way === "bad_identity" ? (parcel) => parcel.no.such : (parcel) => parcel.id,
  key: { keyed: (parcel) => parcel.key, opaque_key: () => ["p1", new WeakMap()] }[way],
  applied: way === "skips_inside" ? (isNew) => isNew : undefined,
  raises: { raises: () => busy, raises_a_class: class extends Error {} }[way],
};
const weigh = read("weigh", (id) => id.length);
const ship = write(
  "ship",
  async (parcel) => {
    if (weigh(parcel.id) !== 2) process.exit(3); // a sync function stays one
    const file = `${process.env.AGENTIDEM_DIR}/${parcel.id}`;
    const isNew = !fs.existsSync(file);
    await fs.promises.writeFile(file, "");
    return isNew;
  },
  options,
);
const send = () => ship({ id: "p1", key: "key-p1" });

if (way === "serve") {
  let shipped = false;
  const handle = async (_, response) => {
    if (!shipped) await send();
    shipped = true;
    response.end();
  };
  http.createServer(handle).listen(Number(process.argv[3]), "127.0.0.1");
} else if (way === "swallows_from_an_arrow") {
  await write("ship", () => Promise.resolve(), { key: () => "p1" })().catch(() => {});
} else if (way === "cancels") {
  const slow = write("ship", (id, signal) => signal && setTimeout(60_000, id, { signal }), { identity: (id) => id });
  await slow("p1", AbortSignal.timeout(1)).catch(() => slow("p1"));
} else if (way === "beside" || way === "inside") {
  const post = () => fetch(`${process.env.API}/labels`, { method: "POST" }).then((reply) => reply.text());
  await post(); // the next request reuses this connection
  const posted = way === "beside" && setTimeout(0).then(post);
  await write("notify", async () => void (await (posted || post())))();
} else if (way === "values") {
  const cycle = {};
  cycle.self = cycle;
  const store = write("store", (...values) => Promise.resolve(values.length));
  const pages = read("pages", async function* () {
    yield 1;
  });
  for await (const page of pages()) console.log(page);
  await store(10n, new Map([["a", new Set([2, 1])]]), Buffer.from("raw"), new Date(0), undefined, cycle);
} else {
  await send().catch((error) => {
    if (way === "raises" ? error !== busy : error.code !== "ECONNRESET") throw error;
    return send();
  });
}
