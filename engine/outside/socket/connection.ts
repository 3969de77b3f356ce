import { connect, type Socket } from "node:net";
import { type Deferred, deferred } from "../../core/deferred.ts";
import { Halt, messageOf } from "../../core/halt.ts";
import { writeExact } from "../../core/json/exact.ts";
import { valueFault } from "../../core/json/faults.ts";
import { readLines } from "../../core/lines.ts";
import { type Listener, PROTOCOL_VERSION, requirePrivateFolder, SOCKET_LIMITS, socketAddress } from "./address.ts";
import type { MessageType, Notice, Results, Sent } from "./protocol.ts";

// The hook loads this on every call, so it imports no library.

const NOT_RUNNING = "The Holdpoint app is not running.";
const absent = (message: string): Halt =>
  new Halt("G6_E_APP_ABSENT", message, "Open the Holdpoint app, with the same HOLDPOINT_HOME.");

/** A client's line to the app. Once it is lost, every request fails. */
export class AppConnection {
  readonly #socket: Socket;
  readonly #waiting = new Map<number, Deferred<unknown>>();
  #lost: Halt | null = null;
  #sent = 0;
  onNotice: (notice: Notice) => void = () => {};
  onLost: (why: Halt) => void = () => {};

  static async open(home: string, listener: Listener = "app"): Promise<AppConnection> {
    const address = socketAddress(home, listener);
    try {
      requirePrivateFolder(address, { create: false });
      const socket = connect(address);
      await new Promise((resolve, reject) => socket.once("connect", resolve).once("error", reject));
      return new AppConnection(socket);
    } catch (error) {
      throw absent(Object(error).code ? NOT_RUNNING : `The Holdpoint app cannot be reached: ${messageOf(error)}.`);
    }
  }

  /** Null when nobody listens. */
  static ifThere(home: string, listener: Listener): Promise<AppConnection | null> {
    return AppConnection.open(home, listener).catch((error: Halt) =>
      error.message === NOT_RUNNING ? null : Promise.reject(error),
    );
  }

  private constructor(socket: Socket) {
    this.#socket = socket;
    const lose = (): void => this.#lose(absent("The connection to the Holdpoint app was lost."));
    readLines(socket, SOCKET_LIMITS.message_chars * 2, (line) => this.#receive(line), lose);
    socket.on("error", lose).on("close", lose);
  }

  get alive(): boolean {
    return this.#lost === null;
  }

  async request<Type extends MessageType>(type: Type, fields: Sent<Type>): Promise<Results[Type]> {
    if (this.#lost) throw this.#lost;
    // Once it is written out, a number that is not finite is null, and the app could not tell.
    const fault = "arguments" in fields ? valueFault(fields.arguments) : null;
    if (fault) throw new Halt("G6_E_INPUT_VALIDATION", fault);
    const id = ++this.#sent;
    const line = writeExact({ v: PROTOCOL_VERSION, id, type, ...fields });
    if (line.length > SOCKET_LIMITS.message_chars) {
      throw new Halt(
        "G6_E_DOOR_LIMIT",
        `This is past the limit of ${SOCKET_LIMITS.message_chars} characters in a message.`,
      );
    }
    const reply = deferred<unknown>();
    this.#waiting.set(id, reply);
    this.#socket.write(`${line}\n`);
    return reply.promise as Promise<Results[Type]>;
  }

  close(): void {
    this.#lose(absent("The connection to the Holdpoint app is closed."));
  }

  #receive(line: string): void {
    try {
      const message = JSON.parse(line);
      if (typeof message.event === "string") {
        this.onNotice(message);
        return;
      }
      const waiting = this.#waiting.get(message.id);

      if (message.ok === true) waiting?.resolve(message.result);
      else if (waiting) waiting.reject(Halt.of(message.error));
      else this.#lose(Halt.of(message.error));
      this.#waiting.delete(message.id);
    } catch (error) {
      this.#lose(absent(`The Holdpoint app's reply could not be read: ${messageOf(error)}`));
    }
  }

  #lose(why: Halt): void {
    if (this.#lost) return;
    this.#lost = why;
    this.#socket.end(() => this.#socket.destroy());
    for (const waiting of this.#waiting.values()) waiting.reject(why);
    this.onLost(why);
  }
}
