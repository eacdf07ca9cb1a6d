// Node cannot block on a socket, and a marked function need not be async. So a
// thread holds the connections, and this one blocks on that.
"use strict";

const { MessageChannel, Worker, receiveMessageOnPort } = require("node:worker_threads");

/** @typedef {{do: string, error: string, async?: boolean, services?: boolean}} Order */

const { port1: port, port2: farPort } = new MessageChannel();
/** Counts the orders that the thread has posted. */
const posted = new Int32Array(new SharedArrayBuffer(4));
/** @type {Map<string, Order[]>} the orders that have come and not been taken, by call */
const arrived = new Map();
/** @type {Map<string, (order: Order) => void>} */
const waiting = new Map();

// Where a bundler has left the file out, this throws. A thread that fails to start would be waited for in vain.
new Worker(require.resolve("./relay.cjs"), {
  workerData: { port: farPort, posted, address: process.env.AGENTIDEM_SOCKET },
  transferList: [farPort],
  execArgv: [],
  env: {},
}).unref();
port.on("message", deliver).unref();

/** @param {{id: string, order: Order}} message */
function deliver({ id, order }) {
  const resolve = waiting.get(id);
  if (!resolve) {
    arrived.set(id, [...(arrived.get(id) ?? []), order]);
    return;
  }
  waiting.delete(id);
  if (waiting.size === 0) port.unref();
  resolve(order);
}

/** @param {string} id */
function take(id) {
  const order = arrived.get(id)?.shift();
  if (arrived.get(id)?.length === 0) arrived.delete(id);
  return order;
}

/**
 * Blocks until the runner's next order for a call.
 * @param {string} id
 * @returns {Order}
 */
function next(id) {
  for (;;) {
    const order = take(id);
    if (order) return order;
    const seen = Atomics.load(posted, 0);
    const received = receiveMessageOnPort(port);
    if (received) deliver(received.message);
    else Atomics.wait(posted, 0, seen);
  }
}

/**
 * Lets the event loop run until the runner's next order for a call.
 * @param {string} id
 * @returns {Promise<Order>}
 */
async function later(id) {
  return (
    take(id) ??
    new Promise((resolve) => {
      waiting.set(id, resolve);
      port.ref();
    })
  );
}

/**
 * Sends a message, and returns the order that the runner gives at once.
 * @param {string} id
 * @param {object} message
 */
function ask(id, message) {
  port.postMessage({ id, line: JSON.stringify(message) + "\n" });
  return next(id);
}

module.exports = { ask, next, later };
