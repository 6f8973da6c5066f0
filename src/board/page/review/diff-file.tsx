import { ChevronRight } from 'lucide-preact';
import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useState } from 'preact/hooks';
import { describeFileChange } from '../../../domain/review/diff.js';
import { formatChangedPath } from '../../../domain/review-report/diff-size.js';
import { formatCount } from '../../../domain/text.js';
import { toLabel } from '../components/primitives.js';
import { DiffTable, type FileDiffProps, revealInvisibleCharacters } from './diff-table.js';

/** A file without annotations starts collapsed above these limits, and is rendered when expanded. */
const [MAX_EXPANDED_FILES, MAX_EXPANDED_LINES] = [12, 400];

function FileDetails({ index, ...props }: FileDiffProps & { index: number }): VNode {
  const { file, findings, comments } = props;
  const isSmall = file.hunks === null || file.added + file.removed <= MAX_EXPANDED_LINES;
  const [open, setOpen] = useState(findings.length + comments.length > 0 || (isSmall && index < MAX_EXPANDED_FILES));
  const notes = describeFileChange(file);
  return (
    <details class="diff-file" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <ChevronRight />
        <span class="diff-path grow" dir="ltr">
          {revealInvisibleCharacters(formatChangedPath(file))}
        </span>
        {findings.length > 0 && <span class="chip warn">{formatCount(findings.length, 'finding')}</span>}
        {comments.length > 0 && <span class="chip is-review">{formatCount(comments.length, 'comment')}</span>}
        {file.status !== 'modified' && <span class="chip">{toLabel(file.status)}</span>}
        {!file.isBinary && (
          <span class="diff-counts" dir="ltr">
            <span class="text-success">+{file.added}</span> <span class="text-danger">−{file.removed}</span>
          </span>
        )}
      </summary>
      {open && notes.length > 0 && <p class="diff-note">{notes.join(' ')}</p>}
      {open && <DiffTable key={`${props.diff.base}..${props.diff.commit}`} {...props} />}
    </details>
  );
}

const getRenderInputs = ({ diff, file, canComment, comments }: FileDiffProps): unknown[] => [
  diff,
  file,
  canComment,
  comments.map(({ id }) => id).join(),
];

/** Editing a comment does not render the file again, which is slow for thousands of lines. */
export const DiffFile = memo(FileDetails, (previous, next) => {
  const nextInputs = getRenderInputs(next);
  return getRenderInputs(previous).every((input, index) => input === nextInputs[index]);
});
