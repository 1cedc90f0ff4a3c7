// Two replicas of `serve` on one PostgreSQL, each with TLS, behind a balancer that sends every other request to each.
import { execFileSync } from "node:child_process";
import { X509Certificate, createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import os from "node:os";
import path from "node:path";
import { ZKMCP, start } from "./site.js";

// PostgreSQL does not run as root.
const NOBODY = 65534;

export class Database {
  async start() {
    this.folder = fs.mkdtempSync(path.join(os.tmpdir(), "zkmcp-database-"));
    process.on("exit", () => fs.rmSync(this.folder, { recursive: true }));
    const owner = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
    if (owner.uid) fs.chownSync(this.folder, NOBODY, NOBODY);
    const options = { ...owner, cwd: this.folder };
    execFileSync("initdb", ["--pgdata", "data", "--no-sync", "--username", "zkmcp", "--encoding", "UTF8", "--auth", "trust"], options);
    const server = ["postgres", "-D", "data", "-h", "", "-k", this.folder, "-c", "log_connections=on", "-c", "lc_messages=C"];
    this.log = (await start(server, options, /(ready) to accept connections/)).lines;
    this.url = `postgres://zkmcp@${encodeURIComponent(this.folder)}/postgres`;
    return this;
  }

  connectionsEverMade() {
    return this.log.filter((line) => line.includes("connection authorized")).length;
  }

  cutEveryConnection() {
    const others = "FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()";
    execFileSync("psql", ["-XAtqc", `SELECT pg_terminate_backend(pid, 5000) ${others}`, this.url]);
  }
}

export class Replicas {
  // Listens, so that its address can go into the settings.
  async open(site) {
    this.site = site;
    const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", site.path("zkmcp/key.pem")];
    execFileSync("openssl", ["req", "-x509", "-days", "1", ...subject, ...key, "-out", site.path("zkmcp/cert.pem")], { stdio: "pipe" });
    this.tls = { cert: site.read("zkmcp/cert.pem"), key: site.read("zkmcp/key.pem") };
    this.ports = [];
    this.balancer = https.createServer(this.tls, (request, response) => this.pass(request, response));
    await once(this.balancer.listen(0, "127.0.0.1"), "listening");
    this.origin = `https://localhost:${this.balancer.address().port}`;
    return this;
  }

  // The flag with which Chromium trusts this certificate, and no other.
  trust() {
    const key = new X509Certificate(this.tls.cert).publicKey.export({ type: "spki", format: "der" });
    return `--ignore-certificate-errors-spki-list=${createHash("sha256").update(key).digest("base64")}`;
  }

  async start() {
    const serve = () => start([ZKMCP, "serve", "--listen", "127.0.0.1:0"], { env: { ...this.site.env, ZKMCP_LOG: "info" } });
    for (const { found } of await Promise.all([serve(), serve()])) this.ports.push(new URL(found).port);
  }

  // A request to the replica whose turn it is.
  request(options) {
    this.ports.reverse();
    return https.request({ ...options, host: "127.0.0.1", port: this.ports[0], servername: "localhost", ca: this.tls.cert });
  }

  pass(request, response) {
    const onward = this.request({ method: request.method, path: request.url, headers: request.headers });
    onward.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    onward.on("error", () => response.destroy());
    request.pipe(onward);
  }

  close() {
    this.balancer.close().closeAllConnections();
    https.globalAgent.destroy();
  }
}
