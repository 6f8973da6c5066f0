import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv-draft-04';

// Validates against Atlassian's schema files in the directory FORMAN_SCHEMAS. If it is unset, validation is skipped.

const schemaDirectory = process.env.FORMAN_SCHEMAS;
export const hasJiraSchemas = Boolean(schemaDirectory);

interface Operation {
  parameters?: { name: string; in: string }[];
  requestBody?: { content: Record<string, { schema: { $ref?: string } }> };
}

function loadSchemas(directory: string) {
  const readJson = (name: string) => JSON.parse(readFileSync(join(directory, name), 'utf8'));
  const { paths, components } = readJson('jira-openapi-v3.json');
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } });
  ajv.addSchema(readJson('adf-schema.json'), 'adf').addSchema({ components }, 'api');
  return { ajv, paths: paths as Record<string, Record<string, Operation>> };
}

let cachedSchemas: ReturnType<typeof loadSchemas> | undefined;
function getVendorSchemas() {
  cachedSchemas ??= schemaDirectory ? loadSchemas(schemaDirectory) : undefined;
  return cachedSchemas;
}

function validateAgainstSchema(schema: string, value: unknown) {
  const ajv = getVendorSchemas()?.ajv;
  return !ajv || ajv.validate(schema, value) ? [] : [`${schema}: ${ajv.errorsText().slice(0, 300)}`];
}

export const findAdfViolations = (document: unknown) => validateAgainstSchema('adf', document);

/** `template` is the OpenAPI path template. */
export function findRequestViolations(method: string, template: string, query: URLSearchParams, body: unknown) {
  const paths = getVendorSchemas()?.paths;
  if (!paths) return [];
  const operation = paths[`/rest/api/3${template}`]?.[method.toLowerCase()];
  if (!operation) return [`There is no ${method} ${template}.`];
  const queryParameterNames = (operation.parameters ?? [])
    .filter((parameter) => parameter.in === 'query')
    .map(({ name }) => name);
  const ref = operation.requestBody?.content['application/json']?.schema.$ref;
  return [
    ...[...query.keys()]
      .filter((name) => !queryParameterNames.includes(name))
      .map((name) => `${template} takes no "${name}".`),
    ...(ref ? validateAgainstSchema(`api${ref}`, body) : []),
  ];
}
