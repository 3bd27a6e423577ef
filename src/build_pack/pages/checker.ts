/** Puts the checker's script into its page, under a policy that lets nothing else run or load. */
import { sha256 } from "../../lib/hashes.ts";

/** In the `shell`, comments mark the places of the policy and of the script. */
export async function renderChecker(shell: string, linked: string): Promise<string> {
  // In a script, "</script" would end it early, and "<!--" would change how a browser finds its end.
  const script = `\n${linked.replace(/<(?=\/script|!--)/gi, "\\x3c")}\n`;
  const hash = Uint8Array.fromHex(await sha256(script)).toBase64();
  const policy = `default-src 'none'; script-src 'sha256-${hash}'; style-src 'unsafe-inline'; ` +
    "base-uri 'none'; form-action 'none'";
  return shell
    .replace(/(?<=<style>)[^]*?(?=<\/style>)/, compactedStyle)
    .replace("<!-- policy -->", `<meta http-equiv="Content-Security-Policy" content="${policy}">`)
    .replace("<!-- script -->", () => `<script type="module">${script}</script>`);
}

/** Puts each rule on one line. The formatter has left a line break wherever a space is spare. */
function compactedStyle(css: string): string {
  return css.replace(/^( +[\w-]+:) /gm, "$1").replace(/ ?([{;,])\n */g, "$1").replaceAll(";}", "}");
}
