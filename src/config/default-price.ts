/** USD per million tokens. Approximates a vendor's main coding model, so that budgets apply without a `price`. */
export const DEFAULT_PRICE = { input: 2, output: 12 };
