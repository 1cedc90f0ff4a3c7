// A machine of a test's own: what runs on it has another /etc, so a test can give it managed settings.
import fs from "node:fs";
import path from "node:path";

// What programs need of the real one.
const KEPT = ["alternatives", "group", "hosts", "ld.so.cache", "nsswitch.conf", "passwd", "ssl/openssl.cnf"];

// Makes that folder, and returns the words that run a command with it as /etc, in a private mount namespace.
export function withOwnEtc(folder) {
  fs.mkdirSync(folder, { recursive: true, mode: 0o755 });
  for (const name of KEPT.filter((name) => fs.existsSync(`/etc/${name}`))) {
    fs.cpSync(fs.realpathSync(`/etc/${name}`), path.join(folder, name), { recursive: true, verbatimSymlinks: true });
  }
  return ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"', folder];
}
