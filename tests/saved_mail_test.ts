/** Mails saved as .eml, in the forms that mail programs give them. */
import assert from "node:assert/strict";
import { clientWith, handover, sheet, theirs } from "./support/handover.ts";
import { seeded } from "./support/random.ts";

const HEAD = "Received: by mx.quill.example;\n\tTue, 1 Dec 2026 09:00:01 +0000\n" +
  "From: =?UTF-8?B?QW5hIFJ1w616?=\n <ANA@linden.example>\nMIME-Version: 1.0\n";
const TEXT = "1: transfer\n2: accept\n\nMerci, Aña\n\n> 3: accept\n";
const utf8 = (text) => new TextEncoder().encode(text);
const part = (type, body, encoding = "8bit") =>
  `Content-Type: ${type}\nContent-Transfer-Encoding: ${encoding}\n\n${body}`;
const multipart = (kind, ...parts) =>
  `Content-Type: multipart/${kind};\n boundary="=_${kind}"\n\nA preamble.\n` +
  parts.map((inner) => `--=_${kind}\n${inner}\n`).join("") + `--=_${kind}--\n`;
const HTML = "<html><head><style>p { margin: 0 }</style></head><body><!-- 3: transfer -->" +
  "<div>1:&nbsp;<b>transfer</b></div><p>2:\naccept<br>Merci, A&ntilde;&#97;</p>" +
  "<blockquote>3: accept</blockquote>";

const FORMS = {
  "plain text": utf8(HEAD + part("text/plain", TEXT)),
  "base64": utf8(HEAD + part("text/plain; charset=utf-8", utf8(TEXT).toBase64(), "BASE64")),
  "quoted-printable in Latin-1": utf8(
    HEAD + part(
      'text/plain; charset="ISO-8859-1"',
      "1: trans=\nfer\n2: accept=20\nMerci, A=F1a",
      "quoted-printable",
    ),
  ),
  "eight bits in Windows-1252": Uint8Array.from(
    HEAD + part("text/plain; charset=windows-1252", TEXT),
    (letter) => letter.charCodeAt(0),
  ),
  "flowed": utf8(HEAD + part("text/plain; format=flowed", TEXT.replace("Merci, ", "Merci, \n"))),
  "HTML alone": utf8(HEAD + part("text/html", HTML)),
  "a numbered list in HTML": utf8(
    HEAD + part("text/html", "<ol><li><p>transfer</p><li>accept</ol>Merci, Aña"),
  ),
  "alternatives, with CRLF": utf8(
    (HEAD + multipart("alternative", part("text/plain", TEXT), part("text/html", HTML)))
      .replaceAll("\n", "\r\n"),
  ),
  "old Mac line ends": utf8((HEAD + part("text/plain", TEXT)).replaceAll("\n", "\r")),
  "an empty line above the headers": utf8("\r\n" + HEAD + part("text/plain", TEXT)),
  "text in two parts": utf8(
    "From ana@linden.example Tue Dec  1 09:00:00 2026\n" + HEAD +
      multipart("mixed", part("text/plain", "1: transfer"), part("text/plain", TEXT.slice(12))),
  ),
};

async function withSheet() {
  const folder = await clientWith([theirs("Shop"), theirs("Mail"), theirs("Domain")]);
  await sheet(folder);
  return folder;
}

async function parse(folder, mail, name = "mail.eml") {
  await folder.write(name, mail);
  return await handover(folder, "parse", "out/pending.json", "--email", name, "--json");
}

Deno.test("every form of a saved mail gives the same reading", async (test) => {
  await using folder = await withSheet();
  for (const [form, mail] of Object.entries(FORMS)) {
    await test.step(form, async () => {
      const { given, not_read } = (await parse(folder, mail)).json();
      assert.deepEqual([given, not_read], [{ 1: "transfer", 2: "accept" }, ["Merci, Aña"]]);
    });
  }
  assert.equal((await parse(folder, FORMS.base64, "source.txt")).code, 0);
});

Deno.test("an attachment, a hedged subject and a struck-out answer do not go unseen", async () => {
  await using folder = await withSheet();
  const attached = part('application/pdf; name="conditions.pdf"', "JVBERg==", "base64");
  const withFile = await parse(
    folder,
    HEAD + multipart("mixed", part("text/plain", TEXT), attached),
  );
  assert.equal(withFile.json().not_read[0], "[The mail has an attachment, conditions.pdf]");
  const subject = await parse(folder, `Subject: Re: not final yet\n${HEAD}\n1: accept`);
  assert.match(subject.json().errors[0].message, /not final yet/);
  const struck = [part("text/plain", "1: accept"), part("text/html", "<s>1: accept</s>")];
  assert.equal((await parse(folder, HEAD + multipart("alternative", ...struck))).code, 1);
});

Deno.test("text that was pasted into an .eml file is read as pasted text", async () => {
  await using folder = await withSheet();
  const { given, not_read } = (await parse(folder, TEXT)).json();
  assert.deepEqual([given, not_read], [{ 1: "transfer", 2: "accept" }, ["Merci, Aña"]]);
  const stranger = await parse(folder, `From: joe@other.example\nSent: 1 Dec 2026\n\n${TEXT}`);
  assert.match(stranger.json().errors[0].message, /is from joe@other\.example/);
});

const DAMAGED = [
  [/cut off/, HEAD + multipart("mixed", part("text/plain", TEXT)).slice(0, -30)],
  [/no boundary/, HEAD + part("multipart/mixed", TEXT)],
  [/base64/, HEAD + part("text/plain", "1: accept!", "base64")],
  [/character set, klingon/, HEAD + part("text/plain; charset=klingon", TEXT)],
  [/character set, utf-8/, HEAD + part("text/plain", "A=F1a", "quoted-printable")],
  [/transfer encoding, uuencode/, HEAD + part("text/plain", TEXT, "uuencode")],
  [/exactly one From/, `From: joe@other.example\n${HEAD}\n${TEXT}`],
  [/no header/, `Hi Sam, here you go\n${HEAD}\n1: accept`],
];

Deno.test("a damaged mail is exit 2, with the cause", async (test) => {
  await using folder = await withSheet();
  for (const [cause, mail] of DAMAGED) {
    await test.step(cause.source, async () => {
      const run = await parse(folder, mail);
      assert.equal(run.code, 2);
      assert.match(run.json().refused, cause);
    });
  }
});

Deno.test("a mangled mail is read or refused, and never gives an answer that it did not hold", async () => {
  await using folder = await withSheet();
  const random = seeded(8);
  for (let round = 0; round < 40; round++) {
    const mail = random.mangled(new TextDecoder().decode(random.pick(Object.values(FORMS))));
    const { refused, given = {} } = (await parse(folder, mail)).json();
    if (refused) assert.match(refused, /^mail\.eml is a damaged mail/, mail);
    assert.ok(given[1] !== "accept" && given[2] !== "transfer", mail);
  }
});
