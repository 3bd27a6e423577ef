/** The words with which a cell says no, or that its question does not apply. */

/** "No", as a cell or a tick box says it. */
export const SAYS_NO =
  /^(?:n|no|none|nobody|no[ -]?one|false|off|disabled|never|not set up|[\u2717\u274c])\.?$/i;

/** The question does not apply. */
export const SAYS_UNUSED = /^(?:n ?[/.]? ?a\.?|not applicable|[\u2010-\u2015-]+)$/i;
