import { render } from 'preact';
import { App } from './app.js';
import { announceCardMoves } from './state/announcements.js';
import { preserveFocus } from './state/focus.js';
import { subscribeToUpdates } from './state/live-updates.js';
import { applyTheme } from './state/preferences.js';

applyTheme();
subscribeToUpdates();
announceCardMoves();
preserveFocus();
// Remove the static placeholder markup, which is painted before this script runs.
document.body.replaceChildren();
render(<App />, document.body);
