export type CodexSetting = string | boolean | string[] | { [key: string]: CodexSetting };

/** `-c` takes TOML, which differs from JSON here only in its tables. */
function toToml(value: CodexSetting): string {
  if (typeof value !== 'object' || Array.isArray(value)) return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}=${toToml(item)}`);
  return `{${entries.join(',')}}`;
}

export function formatSettingFlags(settings: Record<string, CodexSetting>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${toToml(value)}`]);
}
