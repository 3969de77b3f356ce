// Draws the icons in app/main/icons: an octagon with a pause, a dot or a stop sign in it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import { ROOT } from "./run.mjs";

const SAMPLES = 4;
const octagon = (x, y) => Math.max(Math.abs(x), Math.abs(y)) < 0.92 && Math.abs(x) + Math.abs(y) < 1.3;
const pause = (x, y) => Math.abs(Math.abs(x) - 0.23) < 0.12 && Math.abs(y) < 0.42;
const exclamation = (x, y) => Math.abs(x) < 0.13 && ((y > -0.55 && y < 0.16) || (y > 0.3 && y < 0.55));
const square = (x, y) => Math.max(Math.abs(x), Math.abs(y)) < 0.36;

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  const word = (value) => Buffer.from(new Uint32Array([value]).buffer).swap32();
  return Buffer.concat([word(data.length), body, word(crc32(body))]);
}

function draw(name, size, colour, mark) {
  const rows = Buffer.alloc(size * (size * 4 + 1));
  for (let pixel = 0; pixel < size * size; pixel++) {
    const [column, row] = [pixel % size, Math.floor(pixel / size)];
    const points = Array.from({ length: SAMPLES ** 2 }, (_, index) =>
      [column + ((index % SAMPLES) + 0.5) / SAMPLES, row + (Math.floor(index / SAMPLES) + 0.5) / SAMPLES].map(
        (at) => (at / size) * 2 - 1,
      ),
    );
    const share = (shape) => points.filter(([x, y]) => shape(x, y)).length / points.length;
    rows.set([...colour.map((part) => part + (255 - part) * share(mark)), 255 * share(octagon)], pixel * 4 + row + 1);
  }
  const header = Buffer.from([0, 0, size >> 8, size & 255, 0, 0, size >> 8, size & 255, 8, 6, 0, 0, 0]);
  const chunks = [chunk("IHDR", header), chunk("IDAT", deflateSync(rows)), chunk("IEND", Buffer.alloc(0))];
  writeFileSync(
    join(ROOT, "app/main/icons", `${name}.png`),
    Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), ...chunks]),
  );
}

draw("app", 512, [37, 89, 199], pause);
draw("tray-idle", 22, [37, 89, 199], pause);
draw("tray-waiting", 22, [191, 120, 0], exclamation);
draw("tray-stopped", 22, [196, 32, 44], square);
