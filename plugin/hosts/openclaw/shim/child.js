// The Python service as a child process. It exits when its stdin closes, so it cannot outlive the gateway.
import { spawn } from "node:child_process";
import { writeFile } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";

const GRACE_MS = 4000;

export class Child {
  running = true;
  startedAt = Date.now();
  /** Why it ended: its last line of stderr, a signal, or a failure to start. */
  epitaph;

  constructor({ python, path }, home, logger) {
    const [program, ...entry] = python ? [python, "-P", "-m", "leadline.plugin.cli"] : ["leadline"];
    const PATH = [path, process.env.PATH].filter(Boolean).join(delimiter);
    // This marker makes `leadline doctor` wait for a service that is starting.
    writeFile(join(home, "service.starting"), "", () => {});
    this.process = spawn(program, [...entry, "serve", "--port", "0", "--supervised"], {
      env: { ...process.env, PATH, LEADLINE_HOME: home },
      stdio: ["pipe", "ignore", "pipe"],
    });
    let lastLine;
    createInterface({ input: this.process.stderr }).on("line", (line) => {
      lastLine = line.trim() || lastLine;
      logger.info(`leadline: ${line}`);
    });
    this.process.stdin.on("error", () => {});
    this.ended = new Promise((resolve) => {
      this.process.on("error", (error) => resolve(`cannot start ${program}: ${error.code}`));
      // A process that it left behind could put "close" off for ever. The pause lets the rest of stderr arrive.
      this.process.on("exit", (code, signal) => {
        setTimeout(() => resolve(signal ? `ended by ${signal}` : code ? lastLine : undefined), 100);
      });
    }).then((epitaph) => Object.assign(this, { running: false, epitaph }));
  }

  async stop() {
    this.process.stdin.end();
    const timer = setTimeout(() => this.process.kill("SIGKILL"), GRACE_MS);
    await this.ended;
    clearTimeout(timer);
  }
}
