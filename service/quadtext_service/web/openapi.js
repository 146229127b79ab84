// Swagger UI, with a form that starts empty and sends only what was filled in.

import { copy } from "./clipboard.js";
import { curl } from "./snippets.js";

// curl will not write a picture or a PDF to a terminal.
const PICTURES = { heatmap: "heatmap.png", preview: "preview.jpg" };

// Swagger UI's request, as snippets.js takes it.
function described(request) {
  const url = request.get("url"), body = request.get("body");
  const keyed = request.get("headers").some((_, name) => name.toLowerCase() === "authorization");
  const output = PICTURES[url.split("/").at(-1)];
  if (body instanceof File) return { url, keyed, output, rawFileName: body.name };
  if (!body?.toObject) return { url, keyed, output, json: body };
  const { file, ...fields } = body.toObject();
  return { url, keyed, output: fields.format === "pdf" ? "searchable.pdf" : output, fileName: file?.name, fields };
}

function plainForms({ React }) {
  const element = React.createElement;
  return {
    components: {
      // This is the "Send empty value" box, which starts ticked. No option takes an empty value.
      ParameterIncludeEmpty: () => null,
      // Swagger UI looks a field's component up by its type and format.
      JsonSchema_string_multiline: ({ value, onChange, description }) =>
        element("textarea", {
          "aria-label": description,
          value,
          style: { minHeight: "6em", maxWidth: 340, border: "1px solid #d9d9d9" },
          onChange: (event) => onChange(event.target.value),
        }),
      // Swagger UI's own line holds the API key, and curl misreads its values that have @, < or ;.
      curl: ({ request }) => {
        const line = curl(described(request));
        return element("div", { className: "curl-command" },
          element("h4", null, "Curl"),
          element("pre", { className: "curl microlight" }, line),
          element("button", { className: "btn", onClick: () => copy(line) }, "Copy"));
      },
    },
  };
}

const spec = await (await fetch("openapi.json")).json();
for (const upload of Object.values(spec.paths).flatMap(({ post }) => post ?? [])) {
  // Its options are also query parameters. They are shown once, in the form.
  delete upload.parameters;
  // Without an example, a field starts with a made-up value, such as "string".
  const { properties } = upload.requestBody.content["multipart/form-data"].schema;
  for (const field of Object.values(properties)) field.examples = [""];
}
spec.servers = [{ url: new URL(".", location).href.slice(0, -1) }];
SwaggerUIBundle({ spec, dom_id: "#swagger", deepLinking: true, plugins: [plainForms] });
