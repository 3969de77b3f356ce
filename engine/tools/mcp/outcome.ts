/** JSON-RPC's errors for a request that was never carried out: not JSON, invalid, no such method, invalid parameters. */
const REFUSAL_CODES = [-32700, -32600, -32601, -32602];

/** How servers' SDKs word a fault that they find in what a tool returned. They report it as they do bad arguments. */
const BAD_OUTPUT = [
  /Output validation error|Invalid tools\/call result|Invalid task creation result|validating tool output/i,
  /structured content (does not match|for tool)|(no|not return|to validate) structured content/i,
  /validation errors? for \w{1,128}Output\b|Unexpected return type from tool/,
];
/** A lost connection, a time-out or an internal error further on, as a server that relays calls passes it back. Newer SDKs give no code. */
const LOST_FURTHER_ON = /MCP error -(32000|32001|32603)\b|^(Request timed out|Connection closed)$/;

/** Whether an error's words show that it was raised after the tool had started. */
export function raisedAfterStart(message: string): boolean {
  const start = message.slice(0, 500);
  return [...BAD_OUTPUT, LOST_FURTHER_ON].some((pattern) => pattern.test(start));
}

/** Whether a JSON-RPC error means that the tool did not run. An internal error can be raised at any point. */
export function isRefusal({ code, message }: { code: number; message: string }): boolean {
  return REFUSAL_CODES.includes(code) && !raisedAfterStart(message);
}
