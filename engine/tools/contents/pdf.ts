import { extractText, getDocumentProxy } from "unpdf";

const NO_TEXT = "[This page has no text. It is blank, or a picture.]";

export async function pdfText(bytes: Buffer): Promise<string> {
  // At any other verbosity PDF.js prints its warnings.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch((error: Error) => {
    throw new Error(
      error.name === "PasswordException" ? "this PDF needs a password" : `this PDF is broken (${error.message})`,
    );
  });
  const pages = (await extractText(pdf)).text.map((page) => page.trim());
  if (pages.every((page) => page === ""))
    throw new Error("this PDF has no text, as with a scan. Save its pages as pictures, or have its text recognised");
  return pages.map((page, index) => `[Page ${index + 1}]\n${page || NO_TEXT}\n`).join("\n");
}
