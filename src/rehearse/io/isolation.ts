/** Finds a way to cut steps off from the network on this machine. */
import { IS_WINDOWS } from "../../lib/files.ts";
import { findProgram } from "../../lib/programs.ts";
import type { Network } from "../model/records.ts";

/** What goes in front of a step's command, and what the user should know about it. */
interface Isolation {
  launcher: string[];
  network: Network;
  warning?: string;
}

/**
 * Sends a step's stderr to its stdout, so that its lines stay in order. The shell does not interpret
 * the step's arguments. Anything that still arrives on stderr comes from the launcher.
 */
function joinStreams(): string[] {
  return IS_WINDOWS ? [] : ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh"];
}

const APPARMOR_ADVICE = ". On Ubuntu 24.04 and later, AppArmor forbids it to ordinary users. " +
  "An administrator can give unshare an AppArmor profile that allows userns, or lift the rule " +
  "until the next restart: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0";

/** The best launcher that works on this machine, found by trying each. */
export function findIsolation(): Isolation {
  const unenforced = (why: string, advice = ""): Isolation => ({
    launcher: joinStreams(),
    network: "not_enforced",
    warning: `${why}, so steps are not cut off from the network${advice}`,
  });
  const name = { linux: "unshare", darwin: "sandbox-exec" }[Deno.build.os as string];
  if (!name) return unenforced("this system has neither unshare nor sandbox-exec");
  const program = findProgram(name, Deno.env.get("PATH"));
  if (!program) return unenforced(`${name} is not installed, or not on PATH`);

  let said = "";
  for (const isolation of name === "unshare" ? linuxIsolations(program) : macIsolations(program)) {
    const launcher = [...isolation.launcher, ...joinStreams()];
    const args = [...launcher.slice(1), "/bin/sh", "-c", ":"];
    const { success, stderr } = new Deno.Command(program, { args, stdin: "null" }).outputSync();
    if (success && stderr.length === 0) return { ...isolation, launcher };
    said = new TextDecoder().decode(stderr).trim();
  }
  const isForbidden = name === "unshare" && /uid_map|setgroups|not permitted|denied/.test(said);
  return unenforced(`${name} does not work here (${said})`, isForbidden ? APPARMOR_ADVICE : "");
}

/**
 * A step gets a network of its own and, where allowed, its own process numbers: when the first
 * process there ends, the kernel ends the rest. Only root may ask for either, so anyone else goes
 * through a user namespace, and then through a second one to give up the powers of the first.
 */
function linuxIsolations(unshare: string): Isolation[] {
  const searchPath = `${Deno.env.get("PATH")}:/usr/sbin:/sbin`;
  const ip = findProgram("ip", searchPath);
  const ifconfig = findProgram("ifconfig", searchPath);
  let loopbackUp = ":";
  if (ip) loopbackUp = '"$0" link set lo up';
  else if (ifconfig) loopbackUp = '"$0" lo up';
  // Without the closing `exit`, the shell could replace itself with the step. The step would then
  // be that first process, for which the kernel ignores most signals.
  const script = `${loopbackUp} >/dev/null 2>&1; "$@"; exit $?`;
  const inside = ["/bin/sh", "-c", script, ip ?? ifconfig ?? "sh"];
  const asUser = [unshare, "--map-current-user"];
  const warning = ip || ifconfig ? undefined : "neither ip nor ifconfig is installed, " +
    "so a step cannot reach a server that it starts on localhost";
  return [["--net", "--pid", "--kill-child", "--mount-proc"], ["--net"]]
    .flatMap((own) => [
      [unshare, ...own, ...inside],
      [...asUser, "--keep-caps", ...own, ...inside, ...asUser],
    ])
    .map((launcher) => ({ launcher, network: "blocked", warning }));
}

/** macOS has one loopback for everyone, so it is closed with the rest. */
function macIsolations(sandboxExec: string): Isolation[] {
  const profile = "(version 1) (allow default) (deny network*) " +
    "(allow network* (local unix-socket)) (allow network* (remote unix-socket))";
  const warning = "on macOS a step that is cut off from the network cannot reach localhost either";
  return [{ launcher: [sandboxExec, "-p", profile], network: "blocked", warning }];
}
