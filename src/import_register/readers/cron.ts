/** Finds the program that each line of a crontab runs. Nothing else of a line is kept. */
import { mayHoldSecret } from "../model/secrets.ts";

/** A job, with the names of the variables that it is given. */
interface CronLine {
  number: number;
  program: string;
  /** Tells two jobs that run one program apart. It may hold a secret, and is never shown. */
  command: string;
  variables: string[];
}

const CRON_TIMES = /^(?:@[a-z]+|[\d*][\d*,/~-]*\s+[\d*][\d*,/~-]*(?:\s+[\w*,/~?#-]+){3})\s+(\S.*)/;

/** A word of the shell, with whatever it has in quotes or brackets, or a mark between commands. */
const SHELL_WORD =
  /(?:"(?:\\.|[^"\\])*"|'[^']*'|`[^`]*`|\$\((?:[^()]|\([^()]*\))*\)|\$\{[^}]*\}|\\.|[^\s;&|()])+|[;&|()]+/g;

/** Commands that only prepare for the one that matters. */
const PREPARES = /^(?:cd|source|\.|export|set|sleep|test|\[\[?|umask|command|true)$/;

/** Programs that run the program named after them. */
const WRAPS = /^(?:env|exec|nice|ionice|nohup|time|timeout|sudo|flock|chronic|cronic|run-one)$/;

const INTERPRETS = /^(?:(?:ba|z|da)?sh|python[\d.]*|node|deno|bun|php[\d.]*|ruby|perl|npx|tsx|uv)$/;

const SCRIPT_PATH = /^[\w./~${}-]+\.(?:sh|py|[cm]?js|ts|php|rb|pl)$/;

const baseNameOf = (word: string): string => word.replace(/["']/g, "").split("/").at(-1) ?? "";

/** The words from the program on, without variables, wrappers and the wrappers' options. */
function withoutWrappers(words: string[]): string[] {
  let at = 0;
  while (at < words.length) {
    const wrapper = baseNameOf(words[at]);
    if (!/^\w+=/.test(words[at]) && !WRAPS.test(wrapper)) break;
    at++;
    while (/^-|^\d+[smhd]?$/.test(words[at] ?? "")) at += /^-[ug]$/.test(words[at]) ? 2 : 1;
    if (wrapper === "flock") at++; // Its lock file comes before the program.
  }
  return words.slice(at);
}

function programOf(command: string): string | undefined {
  const commands: string[][] = [[]];
  for (const word of command.slice(0, 2000).match(SHELL_WORD) ?? []) {
    if (/^[;&|()]+$/.test(word)) commands.push([]);
    else commands[commands.length - 1].push(word);
  }
  const [first, ...rest] = commands.map(withoutWrappers)
    .find(([word]) => word !== undefined && !PREPARES.test(baseNameOf(word))) ?? [];
  if (first === undefined) return undefined;
  const program = baseNameOf(first);
  // "bash -c COMMAND" and "flock FILE -c COMMAND" have the real command in one word.
  const [flag, inner] = /sh$/.test(program) ? rest : [first, rest[0]];
  if (inner && /^-l?c$/.test(flag)) return programOf(inner.replace(/^["']|["']$/g, ""));
  const script = INTERPRETS.test(program) && rest.find((word) => !/^(?:-|run$)/.test(word));
  return script && SCRIPT_PATH.test(script) ? baseNameOf(script) : program;
}

/** A system's crontab names a user before each command. */
export function readCrontab(text: string, namesUser: boolean): CronLine[] {
  const lines: CronLine[] = [];
  const exported = new Set<string>();
  for (const [index, line] of text.split(/\r\n?|\n/).map((line) => line.trim()).entries()) {
    const variable = /^(\w+)\s*=/.exec(line)?.[1];
    if (variable) exported.add(variable);
    const written = CRON_TIMES.exec(line)?.[1];
    if (written === undefined) continue;
    const user = namesUser ? /^[\w-]+\s+/ : /^(?:root|www-data|ubuntu|deploy)\s+(?!-)/;
    const command = written.replace(user, "");
    const found = programOf(command) ?? "";
    const isSafe = /^\w[\w.+-]{0,59}$/.test(found) && !mayHoldSecret(found);
    const own = command.match(/(?<=\$\{?)[A-Z]\w+|(?<!\S)[A-Z][A-Z\d_]+(?==)/g) ?? [];
    const program = isSafe ? found : "cron job";
    lines.push({ number: index + 1, program, command, variables: [...exported, ...own] });
  }
  return lines;
}
