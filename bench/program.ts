// Runs `counterhand` on a scratch folder, with none of the caller's settings: it can reach no real shop or model.

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chmod, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const run = promisify(execFile);
const env = { PATH: process.env.PATH, HOME: process.env.HOME };
/** Long enough to download PostgreSQL, or for a debug build to import a file. */
const PATIENCE_MS = 600_000;
const SAMPLE_MS = 250;

export class Program {
  readonly #children: ChildProcess[] = [];

  private constructor(
    private readonly path: string,
    private readonly scratch: string,
  ) {}

  static async onScratchFolder(path: string): Promise<Program> {
    const scratch = await mkdtemp(join(tmpdir(), "counterhand-bench-"));
    // Under root, PostgreSQL runs as another user, who must be able to pass through.
    await chmod(scratch, 0o711);
    return new Program(path, scratch);
  }

  /** Starts `up`, and gives the Commerce API's address and a token for it. */
  async up(): Promise<{ url: string; token: string }> {
    const up = this.#spawn(["up", "--port", "0"]);
    await once(up, "spawn");
    const runtime = join(this.scratch, "data", "runtime.json");
    for (const deadline = Date.now() + PATIENCE_MS; !existsSync(runtime); await sleep(SAMPLE_MS)) {
      if (!isRunning(up) || Date.now() > deadline) throw new Error("`counterhand up` did not start");
    }
    const { stdout } = await run(this.path, this.#inScratch(["token", "internal"]), { env });
    return { url: JSON.parse(await readFile(runtime, "utf8")).commerce_url, token: stdout.trim() };
  }

  /** The memory is the command's own, sampled four times a second. */
  async import(store: object): Promise<{ seconds: number; peakMiB: number }> {
    const file = join(this.scratch, "store.json");
    await writeFile(file, JSON.stringify(store));
    const started = performance.now();
    const command = this.#spawn(["import", "store", file]);
    let peakMiB = 0;
    const sampler = setInterval(async () => {
      const sample = await residentMiB(command);
      peakMiB = Math.max(peakMiB, sample);
    }, SAMPLE_MS);
    const ended = once(command, "exit", { signal: AbortSignal.timeout(PATIENCE_MS) });
    const [code] = await ended.finally(() => clearInterval(sampler));
    if (code !== 0) throw new Error("`counterhand import store` failed");
    return { seconds: (performance.now() - started) / 1000, peakMiB };
  }

  /** Stops what it started, and deletes the folder. */
  async remove(): Promise<void> {
    for (const child of this.#children.toReversed()) {
      if (isRunning(child) && child.kill()) await once(child, "exit");
    }
    await rm(this.scratch, { recursive: true, force: true });
  }

  #spawn(args: string[]): ChildProcess {
    const child = spawn(this.path, this.#inScratch(args), { env, stdio: ["ignore", "ignore", "inherit"] });
    this.#children.push(child);
    return child;
  }

  #inScratch(args: string[]): string[] {
    return [...args, "--data", join(this.scratch, "data")];
  }
}

function isRunning(child: ChildProcess): boolean {
  return child.exitCode === null && child.signalCode === null;
}

async function residentMiB(child: ChildProcess): Promise<number> {
  // `ps` fails for a process that has just ended.
  const { stdout } = await run("ps", ["-o", "rss=", "-p", `${child.pid}`]).catch(() => ({ stdout: "0" }));
  return Number(stdout) / 1024;
}
