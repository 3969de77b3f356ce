import { onTestFinished } from "vitest";

const REAL = process.platform;

/** For the rest of this test, `process.platform` names another system. */
export function pretendSystem(name: NodeJS.Platform): void {
  const set = (value: string): void => void Object.defineProperty(process, "platform", { value });
  set(name);
  onTestFinished(() => set(REAL));
}
