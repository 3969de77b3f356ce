export { type ClientCall, type OverseenRun, type OverseeOptions, oversee } from "../outside/client.ts";
