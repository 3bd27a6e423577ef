/** The command `parse`, and the reading and refusing of a reply, which `reply` shares. */
import { join } from "node:path";
import { type Call, finish } from "../../lib/cli.ts";
import { EXIT, Refusal } from "../../lib/errors.ts";
import { cannotRead, statOf } from "../../lib/files.ts";
import { isObject, type JsonObject } from "../../lib/json.ts";
import { markedLines, unreadLines } from "../../lib/mail_reading.ts";
import { carried, type Next, nextCommand } from "../../lib/next.ts";
import { readRecord } from "../../lib/out_folder.ts";
import { type MailFile, nextAfterRefusedMail, openMail } from "../../lib/relay.ts";
import { excerpt, phrase } from "../../lib/words.ts";
import { MAX_REPLY_ERRORS, type Questions, type Reply, type ReplyError } from "../model/replies.ts";
import { leftOutInWords, sentenceToSendBack, unansweredInWords } from "../pages/receipt.ts";
import { type MailedReading, readMailedReply, readTypedReply } from "../readers/replies.ts";
import { readReplyFile } from "../readers/reply_file.ts";
import { answersOf, mergedAnswers, undecidedAfter } from "../rules/answers.ts";
import { listedItems } from "../rules/records.ts";

/** A reply as the command line gives it: typed, or a mail. */
type ReplySource = { text: string } | { mail: MailFile; readAs?: string };

/** Checks that the reply is given in exactly one way, and returns a function that opens it. */
export function replySource(call: Call, typed: string | undefined): () => ReplySource {
  const textPath = call.value("reply-file");
  const mailPath = call.value("email");
  const readAs = call.value("read-as");
  const ways = [typed, textPath, mailPath].filter((way) => way !== undefined).length;
  if (ways !== 1) {
    throw new Refusal(ways > 1 ? "give the reply in one way only" : "the reply is missing", {
      hint: 'put it in quotes, like "1: test 2: hold", or use --reply-file FILE or --email FILE',
    });
  }
  if (readAs !== undefined && mailPath === undefined) {
    throw new Refusal("--read-as says what a mail means, so it needs --email", {
      hint: 'use it like this: --email mail.eml --read-as "all: recommended"',
    });
  }
  if (mailPath !== undefined) return () => ({ mail: openMail(mailPath), readAs });
  if (textPath === undefined) return () => ({ text: typed ?? "" });
  return () => ({ text: readReplyFile(textPath) });
}

/** `judging` is the command by which a person can record the reply all the same. */
export function refuseReply(
  call: Call,
  found: ReplyError[],
  more: JsonObject = {},
  judging?: string,
): number {
  const errors = found.slice(0, MAX_REPLY_ERRORS).map(({ code, message }) => ({ code, message }));
  const send_back = sentenceToSendBack(found);
  const lines = errors.map(({ code, message }) => `${code} ${message}`);
  finish(call, {
    ok: false,
    answers: {},
    errors,
    send_back,
    ...more,
    next: nextAfterRefusedMail(send_back, judging),
  }, [
    ...lines,
    `reply NOT OK: ${errors.length} error(s)`,
  ], "bad");
  return EXIT.findings;
}

/** A mail that comes to no answer at all is refused, with the likeliest cause. */
export function noAnswerIn({ lines }: MailedReading, { leftOut }: Reply): ReplyError {
  const toOwner = leftOutInWords(leftOut).join(" ") ||
    "I could not tell from your mail what you chose for each system. The page that " +
      "I sent writes the reply for you.";
  const causes = [
    ...leftOutInWords(leftOut),
    lines.inQuote.length > 0 &&
    "An answer inside the quote is recorded only if the person who relays it says so.",
    lines.others.length > 0 && leftOut.length === 0 &&
    "If its words are clear, a person may state them with reply --email FILE --read-as REPLY.",
  ];
  const fault = leftOut.length > 0
    ? "the mail's answers reach no item."
    : "the mail has no answer in it, outside what it quotes.";
  const message = phrase([fault, ...causes]);
  return { code: "R04", message, toOwner };
}

function hedgeIn(line: string): ReplyError {
  const quoted = excerpt(line);
  return {
    code: "R04",
    message: `${quoted} may limit an answer. A person can judge that by running reply --email`,
    toOwner: `You wrote ${quoted}, and I would like to know which answers that applies to.`,
  };
}

function readQuestions(named: string): Questions {
  const path = statOf(named)?.isDirectory ? join(named, "pending.json") : named;
  const record = readRecord(path);
  if (!record) throw cannotRead(path, "there is no such file");
  const items = listedItems(record);
  if (!items) {
    throw new Refusal(`${path} does not hold the list of a sheet's questions`, {
      hint: "name the pending.json that sheet or checks wrote, unedited",
      exitCode: Array.isArray(record.items) ? EXIT.stale : EXIT.usage,
    });
  }
  const textsIn = (value: unknown): Record<string, string> =>
    Object.fromEntries(
      Object.entries(isObject(value) ? value : {}).map(([key, text]) => [key, `${text}`]),
    );
  const listIn = (value: unknown): unknown[] => Array.isArray(value) ? value : [];
  const { name = "", email = "" } = textsIn(record.owner);
  return {
    owner: { name, email },
    formerOwners: listIn(record.former_owners).map(String),
    items,
    closed: textsIn(record.closed),
    unseen: new Set(listIn(record.unseen).map(Number)),
  };
}

function nextAfterParse(call: Call, { owner }: Questions): Next {
  const flags = ["email", "read-as", "reply-file"].flatMap((flag) => carried(call, flag));
  return {
    text: `to record these answers, ${call.has("email") ? "a person" : owner.name} runs`,
    command: nextCommand(call, "reply", ...call.args.slice(1), ...flags),
  };
}

export function parseCommand(call: Call): number {
  const source = replySource(call, call.args[1])();
  const questions = readQuestions(call.args[0]);
  const mailed = "mail" in source
    ? readMailedReply(source.mail, questions, source.readAs)
    : undefined;
  const reading = mailed ?? readTypedReply("text" in source ? source.text : "", questions);
  const reply = answersOf(reading.choices, questions);
  const { given, people, words, leftOut } = reply;
  const unread = mailed && unreadLines(mailed.lines);

  const errors = [...reading.errors, ...reply.errors];
  if (mailed && errors.length === 0 && Object.keys(given).length === 0) {
    errors.push(noAnswerIn(mailed, reply));
  }
  if (errors.length > 0) return refuseReply(call, errors, unread?.json);
  const next = nextAfterParse(call, questions);
  const hedges = mailed ? markedLines(mailed.lines).map(hedgeIn) : [];
  if (hedges.length > 0) return refuseReply(call, hedges, unread?.json, next.command);

  const answered = Object.keys(given).map(Number).map((n) => {
    const person = people[n] ? ` ${people[n]}` : "";
    const said = words[n] ? ` "${words[n]}"` : "";
    return `item ${n}, ${questions.items.get(n)?.system}: ${given[n]}${person}${said}`;
  });
  const json = {
    ok: true,
    answers: mergedAnswers(questions, given),
    errors: [],
    given,
    people,
    words,
    left_out: leftOut,
    ...unread?.json,
    next,
  };
  const { held, unanswered } = undecidedAfter(questions, given);
  finish(call, json, [
    ...answered,
    ...leftOutInWords(leftOut),
    ...unread?.text ?? [],
    ...unansweredInWords(unanswered),
    `reply OK; held: ${held.join(", ") || "none"}`,
  ], "good");
  return EXIT.fine;
}
