import { MessageSquarePlus } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { memo } from 'preact/compat';
import { useMemo } from 'preact/hooks';
import type { FileDiff, RunDiff } from '../../../domain/review/diff.js';
import {
  type DiffLine,
  findLineIndex,
  parseDiffLines,
  quoteDiffLines,
  toLineRange,
} from '../../../domain/review/diff-lines.js';
import { describeLineRange } from '../../../domain/review/line-comment.js';
import { formatCount } from '../../../domain/text.js';
import type { Finding } from '../../../domain/verification/evidence.js';
import { CommentEditor, commentToFocus, FindingNote } from './annotations.js';
import type { CommentDraft, CommentDrafts } from './comment-drafts.js';
import { useLineSelection } from './use-line-selection.js';

/** Bidirectional controls and invisible line separators, which are made visible because they can disguise code. */
const INVISIBLE_CHARACTERS = /[\u2028-\u202e\u2066-\u2069\r\n]/g;

export const revealInvisibleCharacters = (text: string): string => text.replace(INVISIBLE_CHARACTERS, '\ufffd');

/** The browser skips the layout of a group that is off screen. diff.css estimates its height. */
const LINES_PER_GROUP = 100;

const LINE_CLASSES = { '+': 'is-added', '-': 'is-removed', ' ': '' };

interface LineRowProps {
  line: DiffLine;
  index: number;
  isTabStop: boolean;
  isSelected: boolean;
  hasComment: boolean;
}

const LineRow = memo(({ line, index, isTabStop, isSelected, hasComment }: LineRowProps) => (
  <tr
    class={`diff-line ${LINE_CLASSES[line.sign]} ${hasComment ? 'has-comment' : ''}`}
    data-line={index}
    tabIndex={isTabStop ? 0 : -1}
    aria-selected={isSelected}
  >
    <td class="line-number">{line.oldLine}</td>
    <td class="line-number">{line.newLine}</td>
    <td class="line-text">
      {line.sign + revealInvisibleCharacters(line.text)}
      {line.lacksNewline && <small>No newline at the end of the file</small>}
    </td>
  </tr>
));

function WideRow({ kind, children }: { kind: string; children: ComponentChildren }): VNode {
  return (
    <tr class={kind}>
      <td colSpan={3}>{children}</td>
    </tr>
  );
}

export interface FileDiffProps {
  diff: RunDiff;
  file: FileDiff;
  findings: Finding[];
  /** The comments on this file in `diff`. */
  comments: CommentDraft[];
  drafts: CommentDrafts;
  canComment: boolean;
}

/** The lines of one file, each followed by its findings and comments. */
export function DiffTable({ diff, file, findings, comments, drafts, canComment }: FileDiffProps): VNode {
  const lines = useMemo(() => parseDiffLines(file.hunks ?? ''), [file.hunks]);
  const selection = useLineSelection(lines.length, (first, last) => {
    const selectedLines = lines.slice(first, last + 1);
    const location = { path: file.path, base: diff.base, commit: diff.commit, ...toLineRange(selectedLines) };
    commentToFocus.set(drafts.add({ ...location, quote: quoteDiffLines(selectedLines) }));
  });
  const locatedFindings = findings.map((finding) => ({
    finding,
    last: finding.line ? findLineIndex(lines, 'new', finding.line) : -1,
  }));
  const locatedComments = comments.map((comment) => {
    const { side, line, start_side = side, start_line = line } = comment;
    return { comment, first: findLineIndex(lines, start_side, start_line), last: findLineIndex(lines, side, line) };
  });
  const annotatedIndexes = new Set([...locatedFindings, ...locatedComments].map(({ last }) => last));

  /** Index -1 has the annotations whose line the diff does not show. */
  const renderAnnotations = (index: number): VNode[] => [
    ...locatedFindings.filter(({ last }) => last === index).map(({ finding }) => <FindingNote finding={finding} />),
    ...locatedComments
      .filter(({ last }) => last === index)
      .map(({ comment }) => (
        <CommentEditor key={comment.id} comment={comment} drafts={drafts} onClose={() => selection.focusLine(index)} />
      )),
  ];

  function renderLine(line: DiffLine, index: number): (VNode | false)[] {
    const includesLine = ({ first, last }: { first: number; last: number }): boolean => first <= index && index <= last;
    return [
      line.skippedCount > 0 && (
        <WideRow key={`gap-${index}`} kind="diff-gap">
          {formatCount(line.skippedCount, 'unchanged line')}
        </WideRow>
      ),
      <LineRow
        key={index}
        line={line}
        index={index}
        isTabStop={canComment && index === selection.cursor}
        isSelected={selection.source !== 'none' && includesLine(selection)}
        hasComment={locatedComments.some(includesLine)}
      />,
      annotatedIndexes.has(index) && (
        <WideRow key={`annotations-${index}`} kind="diff-annotations">
          {renderAnnotations(index)}
        </WideRow>
      ),
    ];
  }

  function renderGroup(group: number): VNode {
    const start = group * LINES_PER_GROUP;
    const rows = lines
      .slice(start, start + LINES_PER_GROUP)
      .flatMap((line, offset) => renderLine(line, start + offset));
    return <tbody key={group}>{rows.filter(Boolean)}</tbody>;
  }

  return (
    <>
      {renderAnnotations(-1)}
      {lines.length > 0 && (
        <table
          // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: ARIA allows the grid role on a table
          role="grid"
          class={`diff-table ${canComment ? 'can-comment' : ''}`}
          dir="ltr"
          aria-label={`Changes to ${file.path}`}
          aria-multiselectable="true"
          {...(canComment && selection.tableProps)}
        >
          {Array.from({ length: Math.ceil(lines.length / LINES_PER_GROUP) }, (_, group) => renderGroup(group))}
        </table>
      )}
      {selection.source === 'tap' && (
        <div class="selection-bar">
          <button type="button" class="primary grow" onClick={selection.confirm}>
            <MessageSquarePlus />
            Comment on {describeLineRange(toLineRange(lines.slice(selection.first, selection.last + 1)))}
          </button>
          <button type="button" onClick={() => selection.focusLine(selection.cursor)}>
            Clear
          </button>
        </div>
      )}
    </>
  );
}
