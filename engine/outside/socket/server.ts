import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { causeOf } from "../../core/cause.ts";
import { Halt, refusalOf } from "../../core/halt.ts";
import { readLines } from "../../core/lines.ts";
import { type Listener, PROTOCOL_VERSION, requirePrivateFolder, SOCKET_LIMITS, socketAddress } from "./address.ts";
import { type Message, readMessage } from "./message.ts";
import { MESSAGES, type MessageType, type Notice, type Received, type Results } from "./protocol.ts";

const MAX_UNREAD_BYTES = 16_000_000;

/** One connection. `gone` aborts when it closes. */
export interface Caller {
  gone: AbortSignal;
  notify(notice: Notice): void;
}

export type Handlers = {
  [Type in MessageType]?: (message: Received<Type>, caller: Caller) => Results[Type] | Promise<Results[Type]>;
};

const invalid = (message: string): Halt => new Halt("G6_E_INPUT_VALIDATION", message);
const pastLimit = (limit: keyof typeof SOCKET_LIMITS): Halt =>
  new Halt("G6_E_DOOR_LIMIT", `This is past the limit of ${SOCKET_LIMITS[limit]} ${limit.replaceAll("_", " ")}.`);

export function requireRoom(count: number, limit: keyof typeof SOCKET_LIMITS): void {
  if (count >= SOCKET_LIMITS[limit]) throw pastLimit(limit);
}

function dispatch(
  { v, id: _id, type, ...fields }: Message,
  fault: string | null,
  handlers: Handlers,
  caller: Caller,
): unknown {
  if (v !== PROTOCOL_VERSION)
    throw new Halt(
      "G6_E_DOOR_VERSION",
      `This app speaks version ${PROTOCOL_VERSION} of the protocol: send "v": ${PROTOCOL_VERSION}.`,
    );
  const handle = Object.hasOwn(handlers, type) && handlers[type as MessageType];
  if (!handle) throw invalid(`The message types are ${Object.keys(handlers).join(", ")}.`);
  if (fault) throw invalid(fault);
  const parsed = MESSAGES[type as MessageType].safeParse(fields);
  if (!parsed.success) throw invalid(causeOf(parsed.error));
  return handle(parsed.data as never, caller);
}

function serve(socket: Socket, handlers: Handlers): void {
  const gone = new AbortController();
  const send = (message: object): void => {
    if (socket.writableLength > MAX_UNREAD_BYTES) socket.destroy();
    if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
  };
  const caller = { gone: gone.signal, notify: send };
  const hangUp = (why: Halt): void => {
    send({ id: null, ok: false, error: refusalOf(why) });
    gone.abort();
    socket.end(() => socket.destroy());
  };
  let second = 0;
  let received = 0;
  const receive = async (line: string): Promise<void> => {
    if (gone.signal.aborted) return;
    const now = Math.floor(performance.now() / 1000);
    received = now === second ? received + 1 : 1;
    second = now;
    if (received > SOCKET_LIMITS.messages_per_second) return hangUp(pastLimit("messages_per_second"));
    if (line.trim() === "") return;
    const read = readMessage(line);
    const id = read?.message.id ?? null;
    try {
      if (!read) throw invalid("A message is one line of JSON with v, a whole-number id, and type.");
      send({ id, ok: true, result: await dispatch(read.message, read.fault, handlers, caller) });
    } catch (error) {
      send({ id, ok: false, error: refusalOf(error) });
    }
  };
  readLines(
    socket,
    SOCKET_LIMITS.message_chars,
    (line) => void receive(line),
    () => hangUp(pastLimit("message_chars")),
  );
  socket.on("error", () => socket.destroy()).on("close", () => gone.abort());
}

/** Listens until the returned function is called. The caller must be the only such listener on this data folder. */
export async function listen(home: string, handlers: Handlers, listener: Listener = "app"): Promise<() => void> {
  const address = socketAddress(home, listener);
  const isFile = process.platform !== "win32";
  requirePrivateFolder(address, { create: true });
  if (isFile) rmSync(address, { force: true });
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
    serve(socket, handlers);
  });
  server.maxConnections = SOCKET_LIMITS.connections;
  await once(server.listen(address), "listening");
  if (isFile) chmodSync(address, 0o600);
  return () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
}
