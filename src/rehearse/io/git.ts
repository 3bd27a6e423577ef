/** Asks git about the tree, and clones it. Nothing here changes the repository. */
import { basename, dirname, join, relative, sep } from "node:path";
import { Refusal } from "../../lib/errors.ts";
import { linkOrStatOf, statOf } from "../../lib/files.ts";
import { findProgram } from "../../lib/programs.ts";
import { type Project, type Repository, type Tree, WITHOUT_GIT } from "../model/project.ts";
import { hashFile } from "./contents.ts";

/**
 * Runs git without letting it write its index. Variables such as a hook's GIT_DIR are dropped, since
 * they point at another repository, and two settings that could hide an edit are overridden.
 */
function askGit({ git, top }: Repository, ...args: string[]): { code: number; text: string } {
  const inherited = Object.entries(Deno.env.toObject())
    .filter(([name]) => !/^GIT_(?!CONFIG|EXEC_PATH)/i.test(name));
  const { code, stdout, stderr } = new Deno.Command(git, {
    args: ["-c", "core.fsmonitor=false", "-c", "core.checkStat=default", ...args],
    cwd: top,
    clearEnv: true,
    env: { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0" },
    stdin: "null",
  }).outputSync();
  const said = new TextDecoder().decode(stderr).split("\n")
    .find((line) => line !== "" && !line.startsWith("warning:"));
  // Exit 1 with no message is how git answers "no". Any other failure could hide a change.
  if (code === 0 || (code === 1 && !said)) return { code, text: new TextDecoder().decode(stdout) };
  throw new Refusal(`git ${args[0]} failed in ${top}: ${said || `exit ${code}`}`, {
    hint: "repair the repository until git status works there, then try again",
  });
}

export function findRepository(folder: string): Pick<Project, "repository" | "withoutGit"> {
  let top = folder;
  while (!statOf(join(top, ".git", "HEAD")) && !statOf(join(top, ".git"))?.isFile) {
    if (dirname(top) === top) return { withoutGit: "outside" };
    top = dirname(top);
  }
  const git = findProgram("git", Deno.env.get("PATH"));
  if (!git) return { withoutGit: "missing" };
  const repository = { git, top };
  return top !== folder && isIgnored(repository, folder)
    ? { withoutGit: "ignored" }
    : { repository };
}

export function isIgnored(repository: Repository, path: string): boolean {
  return askGit(repository, "check-ignore", "-q", "--", path).code === 0;
}

/** Whether git tracks this file, or any file in this folder. */
export function isTracked(repository: Repository, path: string): boolean {
  const pathspec = `:(literal)${relative(repository.top, path).replaceAll(sep, "/")}`;
  return askGit(repository, "ls-files", "--", pathspec).text !== "";
}

export function knownNames(repository: Repository): string[] {
  const authors = askGit(
    repository,
    "log",
    "--all",
    "-n",
    "1000",
    "--no-show-signature",
    "--format=%an",
  );
  const user = askGit(repository, "config", "user.name");
  return [...new Set((authors.text + user.text).split("\n"))]
    .filter((name) => name !== "" && !/\b(bot|actions|ci|test)\b/i.test(name));
}

/** Changed files are hashed, because `git status` does not show a second edit to one of them. */
export async function readTree(repository: Repository): Promise<Tree> {
  const list = (...args: string[]): string[] =>
    askGit(repository, ...args, "-z").text.split("\0").filter(Boolean);
  const line = (...args: string[]): string | null =>
    askGit(repository, ...args).text.trim() || null;
  const dirty = list("status", "--porcelain", "-uall", "--no-renames", "--ignore-submodules=none")
    .map((entry) => entry.slice(3));
  // Each entry is a letter for its marks, then its mode, hash and stage, then a tab and its path.
  const index = list("ls-files", "-v", "--stage");
  const pathsOf = (pattern: RegExp): string[] =>
    index.filter((entry) => pattern.test(entry))
      .map((entry) => entry.slice(entry.indexOf("\t") + 1));
  const fullPath = (path: string): string => join(repository.top, path);
  // git does not look at a file marked assume-unchanged or skip-worktree, so it counts as changed.
  const unwatched = pathsOf(/^[a-zS] /).filter((path) => linkOrStatOf(fullPath(path)));
  // A submodule can hold such files too, and git then calls it clean.
  for (const path of pathsOf(/^H 160000 /)) {
    if (dirty.includes(path) || !statOf(join(fullPath(path), ".git"))) continue;
    const inner = await readTree({ ...repository, top: fullPath(path) });
    if (inner.changes.size > 0) unwatched.push(path);
  }

  const changes = new Map<string, string>();
  for (const path of [...dirty, ...unwatched].sort()) {
    changes.set(path, await fingerprintPath(repository, fullPath(path)));
  }
  return {
    branch: line("symbolic-ref", "-q", "--short", "HEAD"),
    revision: line("rev-parse", "-q", "--verify", "HEAD"),
    changes,
  };
}

export async function treeOf({ repository }: Project): Promise<Tree | undefined> {
  return repository && await readTree(repository);
}

async function fingerprintPath({ git }: Repository, path: string): Promise<string> {
  const info = linkOrStatOf(path);
  if (!info) return "deleted";
  if (info.isSymlink) return `link to ${Deno.readLinkSync(path)}`;
  if (info.isDirectory && statOf(join(path, ".git"))) {
    const { revision, changes } = await readTree({ git, top: path });
    return JSON.stringify([revision, ...changes]);
  }
  if (!info.isFile) return "not a file";
  const mayRun = (info.mode ?? 0) & 0o100 ? " executable" : "";
  return await hashFile(path).then(
    (hash) => hash + mayRun,
    () => `unreadable ${info.size} ${info.mtime?.getTime()}`,
  );
}

/** A receipt from a clone covers the revision, so the plan must be the one that is committed. */
export function requireCommittedPlan(
  { file, folder, repository, withoutGit }: Project,
): Repository {
  if (!repository) {
    throw new Refusal(`--fresh needs git, and ${WITHOUT_GIT[withoutGit ?? "outside"]}`, {
      hint: "run it in a git checkout with git installed, or leave out --fresh",
    });
  }
  const path = relative(repository.top, join(folder, basename(file))).replaceAll(sep, "/");
  const committed = askGit(repository, "rev-parse", "-q", "--verify", `HEAD:${path}`).text;
  if (committed === askGit(repository, "hash-object", "--", path).text) return repository;
  throw new Refusal(
    `--fresh runs what is committed, and ${file} is new or has uncommitted changes`,
    {
      hint: "commit it, then run again",
    },
  );
}

/** The same project as a stranger would get it: what is committed, and nothing else. */
export function cloneProject(project: Project, into: string): Project {
  const repository = requireCommittedPlan(project);
  const top = join(into, basename(repository.top) || "project");
  askGit(repository, "clone", "--quiet", "--no-hardlinks", "--", repository.top, top);
  const folder = join(top, relative(repository.top, project.folder));
  return { ...project, folder, repository: { ...repository, top } };
}
