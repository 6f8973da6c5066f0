/** Returns the base64 characters that depend only on `bytes`, when `offset` other bytes precede them. */
function encodeBase64Fragment(bytes: number[], offset: number): string {
  const binary = '\0'.repeat(offset) + bytes.map((byte) => String.fromCharCode(byte)).join('');
  return btoa(binary).slice(Math.ceil((offset * 4) / 3), Math.floor((binary.length * 4) / 3));
}

const toHex = (value: number, digitCount: number): string => value.toString(16).padStart(digitCount, '0');

function listUrlEncodings(bytes: number[]): string[] {
  // Encoders differ in the characters that they leave as they are.
  return [/[\w.~-]/, /[\w.~/-]/, /[\w.*-]/, /[\w.~!*'()-]/, /[\w.~!*'();/?:@&=+$,#-]/].flatMap((unreserved) => {
    const encoded = bytes
      .map((byte) => String.fromCharCode(byte))
      .map((char) => (unreserved.test(char) ? char : `%${toHex(char.charCodeAt(0), 2).toUpperCase()}`))
      .join('');
    return [encoded, encoded.replaceAll('%20', '+'), encoded.replace(/%../g, (match) => match.toLowerCase())];
  });
}

function listJsonEncodings(secret: string): string[] {
  const escaped = JSON.stringify(secret).slice(1, -1);
  const escapeAsUnicode = (char: string): string => `\\u${toHex(char.charCodeAt(0), 4)}`;
  return [
    escaped,
    JSON.stringify(escaped).slice(1, -1),
    escaped.replaceAll('/', '\\/'),
    escaped.replace(/[^ -~]/g, escapeAsUnicode),
    escaped.replace(/[<>&]/g, escapeAsUnicode),
  ];
}

/** Returns `secret` and its forms in base64 at any alignment, hexadecimal, URL encoding and JSON strings. */
export function listSecretEncodings(secret: string): string[] {
  const bytes = [...new TextEncoder().encode(secret)];
  const hex = bytes.map((byte) => toHex(byte, 2)).join('');
  const base64 = [0, 1, 2].map((offset) => encodeBase64Fragment(bytes, offset));
  const base64Url = base64.map((text) => text.replaceAll('+', '-').replaceAll('/', '_'));
  const escaped = /^[\w.-]*$/.test(secret) ? [] : [...listUrlEncodings(bytes), ...listJsonEncodings(secret)];
  return [...new Set([secret, hex, hex.toUpperCase(), ...base64, ...base64Url, ...escaped])];
}
