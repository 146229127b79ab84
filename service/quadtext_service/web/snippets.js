// A request as a program to copy: { url, keyed, fileName, fields }.
// Users' text appears only in quoted strings. The API key is never given to this module.

export const KEY_VARIABLE = "QUADTEXT_API_KEY";
// Linux refuses an argument of over 128 kB, and a character may take three bytes.
const LONGEST_ARGUMENT = 40_000;

const shell = (text) => `'${text.replaceAll("'", "'\\''")}'`;
// A JSON string is a string in JavaScript and in Python too.
const literal = (text) => JSON.stringify(text);
// curl takes the name "-" for standard input.
const curlPath = (name) => (name === "-" ? "./-" : name);

// In a form field, curl gives a meaning to commas and semicolons unless they are in double quotes.
function curlFormPath(name) {
  return /^[\w.-]+$/.test(name) ? curlPath(name) : `"${name.replace(/["\\]/g, "\\$&")}"`;
}

// The OpenAPI page also has requests whose body is `json`, or the file `rawFileName`,
// and whose reply goes to the file `output`.
export function curl({ url, keyed, fileName, fields = {}, json, rawFileName, output }) {
  const parts = [`curl --fail-with-body ${shell(url)}`];
  let pipe = "";
  // The shell's own printf has no limit on its arguments.
  const piped = (text) => {
    if (pipe || text.length <= LONGEST_ARGUMENT) return false;
    pipe = `printf %s ${shell(text)} |\n`;
    return true;
  };
  if (keyed) parts.push(`-H "Authorization: Bearer $${KEY_VARIABLE}"`);
  if (fileName) parts.push(`-F ${shell(`file=@${curlFormPath(fileName)}`)}`);
  if (rawFileName) parts.push(`--data-binary ${shell(`@${curlPath(rawFileName)}`)}`);
  if (json) {
    const body = piped(json) ? "--data-binary @-" : `--data-raw ${shell(json)}`;
    parts.push("-H 'Content-Type: application/json'", body);
  }
  for (const [name, value] of Object.entries(fields)) {
    parts.push(piped(value) ? `-F '${name}=<-'` : `--form-string ${shell(`${name}=${value}`)}`);
  }
  if (output) parts.push(`--output ${shell(output)}`);
  return pipe + parts.join(" \\\n  ");
}

function program(...lines) {
  return lines.flat().filter((line) => line !== false).join("\n");
}

export function javascript({ url, keyed, fileName, fields }) {
  return program(
    "// Save as read.mjs, for Node.js 26 or later.",
    'import { openAsBlob } from "node:fs";',
    "",
    "// In a browser, use input.files[0] instead.",
    `const file = await openAsBlob(${literal(fileName)});`,
    "const body = new FormData();",
    'body.set("file", file);',
    Object.entries(fields).map(([name, value]) => `body.set("${name}", ${literal(value)});`),
    "",
    `const reply = await fetch(${literal(url)}, {`,
    '  method: "POST",',
    keyed && `  headers: { Authorization: \`Bearer \${process.env.${KEY_VARIABLE}}\` },`,
    "  body,",
    "});",
    "const result = await reply.json();",
    "if (!reply.ok) throw new Error(result.error.message);",
    "console.log(result.text);",
  );
}

export function python({ url, keyed, fileName, fields }) {
  const data = Object.entries(fields).map(([name, value]) => `            "${name}": ${literal(value)},`);
  return program(
    keyed && ["import os", ""],
    "import httpx  # pip install httpx",
    "",
    `with open(${literal(fileName)}, "rb") as file:`,
    "    reply = httpx.post(",
    `        ${literal(url)},`,
    keyed && `        headers={"Authorization": "Bearer " + os.environ["${KEY_VARIABLE}"]},`,
    '        files={"file": file},',
    data.length > 0 && ["        data={", ...data, "        },"],
    "        timeout=90,",
    "    )",
    "result = reply.json()",
    "if reply.is_error:",
    '    raise SystemExit(result["error"]["message"])',
    'print(result["text"])',
  );
}
