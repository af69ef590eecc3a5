"""Printing results as the Markdown tables of the manual."""


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def head(title, *cells):
    print(f"\n### {title}\n")
    row(*cells)
    print("|---" * len(cells) + "|")


def interval(found, metric):
    """A metric of a row of results, with its 95% interval."""
    return f"{found[metric]:.2f} [{found[f'{metric}_low']:.2f}, {found[f'{metric}_high']:.2f}]"


def horizon(found):
    return f"{found['horizon']}{'+' * found['horizon_at_least']}"
