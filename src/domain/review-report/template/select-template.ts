import { type ChangeType, parseChangeType } from '../../commit/change-type.js';

export interface TemplateFile {
  name: string;
  text: string;
}

/** Returns the only template, the one named after `type`, or a general one. Null if all are for other purposes. */
export function selectTemplate(templates: TemplateFile[], type: ChangeType): string | null {
  const template =
    templates.length === 1
      ? templates[0]
      : (templates.find(({ name }) => name.split(/[^a-z]+/i).some((word) => parseChangeType(word) === type)) ??
        templates.find(({ name }) => /^(default|general|generic|standard|other|pull_request_template)\b/i.test(name)));
  return template?.text ?? null;
}
