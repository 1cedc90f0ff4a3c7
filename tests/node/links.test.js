// The links between the manual's pages, and from them to the code.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

const root = path.resolve(import.meta.dirname, "../..");
const pages = fs.globSync(["*.md", "docs/**/*.md", "examples/*/*.md"], { cwd: root }).map((name) => path.join(root, name));

const prose = (page) => fs.readFileSync(page, "utf8").replace(/^ *```.*?^ *```/gms, "");

// As GitHub makes them, which numbers a heading that comes again.
function anchors(page) {
  const found = new Set();
  for (const [, heading] of prose(page).matchAll(/^#+ (.*)/gm)) {
    const anchor = heading.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, "").replaceAll(" ", "-");
    let numbered = anchor;
    for (let number = 1; found.has(numbered); number++) numbered = `${anchor}-${number}`;
    found.add(numbered);
  }
  return found;
}

function links(page) {
  const written = [...prose(page).matchAll(/\]\(([^)\s]+)\)|<img src="([^"]+)"/g)].map(([, link, image]) => link ?? image);
  return written
    .filter((link) => !/^[a-z]+:/.test(link))
    .map((link) => {
      const [file, anchor] = link.split("#");
      return { page, link, anchor, file: file ? path.resolve(path.dirname(page), file) : page };
    });
}

test("every relative link leads to a file, and to its heading if it names one", () => {
  const all = pages.flatMap(links);
  assert.ok(all.length > 100);
  const broken = all.filter(({ file, anchor }) => !fs.existsSync(file) || (anchor && !anchors(file).has(anchor)));
  assert.deepEqual(broken.map(({ page, link }) => `${path.relative(root, page)}: ${link}`), []);
});

test("the README links to every page of the manual", () => {
  const linked = new Set(links(path.join(root, "README.md")).map(({ file }) => file));
  const manual = pages.filter((page) => page.startsWith(path.join(root, "docs")));
  assert.deepEqual(manual.filter((page) => !linked.has(page)), []);
});
