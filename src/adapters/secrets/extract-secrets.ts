import { parse as parseDotenv } from 'dotenv';
import { selectSecrets } from '../../domain/secret-classification.js';

type Entry = [name: string, value: string];

const PEM_BLOCK = /-----BEGIN ([A-Z\d ]+)-----([^-]*(?:-(?!----)[^-]*)*)-----END [A-Z\d ]+-----/g;
/** An assignment in dotenv, INI, npmrc, TOML, YAML or source code. */
const ASSIGNMENT = /^(?:(?:export|const|let|var|-)\s+)?(?:\/\/\S*:)?["']?([\w.$@/-]+)["']?\s*(?:=>?|:(?!\/\/))\s*(.*)$/;
const QUOTED_STRING = /"((?:[^"\\]|\\.)*)"|'([^']*)'/g;
const NAMED_STRING = /([\w-]{1,64})["']?\s*(?:=>?|[:,])\s*["']([^"']+)["']/g;
/** It is collapsed, because parsing takes time quadratic in its length. */
const LONG_WHITESPACE = /\s{64,}/g;
const MAX_VALUE_LENGTH = 8192;
/** A shorter line of a multi-line secret is too likely to occur in other text. */
const MIN_LINE_LENGTH = 16;

/** Decodes UTF-8, or UTF-16 with or without a byte-order mark. */
export function decodeText(bytes: Uint8Array): string {
  const [first, second, third, fourth] = bytes;
  const isLittleEndian = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0 && fourth === 0);
  const isBigEndian = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0 && third === 0);
  return new TextDecoder(isLittleEndian ? 'utf-16le' : isBigEndian ? 'utf-16be' : 'utf-8').decode(bytes);
}

function listJsonEntries(name: string, value: unknown): Entry[] {
  if (typeof value === 'string') return [[name, value]];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => listJsonEntries(Array.isArray(value) ? name : key, item));
}

function parseJsonEntries(text: string): Entry[] | null {
  try {
    return /^\s*[[{]/.test(text) ? listJsonEntries('', JSON.parse(text)) : null;
  } catch {
    return null;
  }
}

function parseLine(line: string): Entry[] {
  const [, name = '', value = line.replace(/^- /, '')] = ASSIGNMENT.exec(line) ?? [];
  // The padding of a bare base64 token looks like an assignment.
  if (/^=?$/.test(value) && line.endsWith('=')) return [['', line]];
  const quotedValues = [...value.matchAll(QUOTED_STRING)].map(([, double, single]) => double ?? single ?? '');
  if (quotedValues.length === 0) return [[name, value.replace(/\s+[#;].*|[,;]$/, '')]];
  return [
    ...quotedValues.map((quoted, index): Entry => [index === 0 && /^["']/.test(value) ? name : '', quoted]),
    ...[...value.matchAll(NAMED_STRING)].map(([, key = '', quoted = '']): Entry => [key, quoted]),
  ];
}

function parseLineEntries(text: string): Entry[] {
  // A YAML block scalar starts on the line after its key.
  const lines = text.replace(/:[ \t]*[|>][+-]?\n[ \t]+/g, ': ').split('\n');
  return lines
    .map((line) => line.trim())
    .flatMap((line) => {
      const content = line.replace(/^(#+|;|\/\/ )\s*/, '');
      // A comment is prose, unless it is a disabled assignment.
      return line.length > MAX_VALUE_LENGTH || (content !== line && !/^(export )?\w+=/.test(content))
        ? []
        : parseLine(content);
    });
}

function extractFromEntry([name, rawValue]: Entry): string[] {
  const value = rawValue.trim();
  const nestedEntries = parseJsonEntries(value);
  if (nestedEntries) return nestedEntries.flatMap(extractFromEntry);
  if (value.length > MAX_VALUE_LENGTH || value.includes('-----BEGIN ')) return [];
  if (!value.includes('\n')) return selectSecrets(name, value);
  // Logs are redacted line by line.
  const longLines = value.split('\n').filter((line) => line.length >= MIN_LINE_LENGTH);
  return [value, ...longLines].flatMap((part) => selectSecrets(name, part.trim()));
}

/** Returns the secret values in a dotenv, JSON, YAML, INI, TOML or PEM file, or in a file with a bare token. */
export function extractSecrets(bytes: Uint8Array): string[] {
  const text = decodeText(bytes)
    .replace(/\r\n?/g, '\n')
    .replace(LONG_WHITESPACE, (whitespace) => (whitespace.includes('\n') ? '\n' : ' '));
  if (text.includes('\0')) return [];
  const privateKeyLines = [...text.matchAll(PEM_BLOCK)]
    .filter(([, label]) => label?.includes('PRIVATE'))
    .flatMap(([, , body = '']) =>
      body
        .replace(/\\+[rn]/g, '\n')
        .replaceAll('\\/', '/')
        .split(/\s+/),
    )
    .filter((line) => line.length >= MIN_LINE_LENGTH && /^[\w+/=]+$/.test(line));
  // The other PEM blocks, such as certificates, are public.
  const remainder = text.replace(PEM_BLOCK, '');
  const entries = parseJsonEntries(remainder) ?? [
    ...Object.entries(parseDotenv(remainder)),
    ...parseLineEntries(remainder),
  ];
  return [...new Set([...privateKeyLines, ...entries.flatMap(extractFromEntry)])];
}
