"""The example study runs in a real Jupyter kernel, with a scripted server in its model's place."""

from pathlib import Path

import nbclient
import nbformat

from scripted_server import ScriptedServer, perfect_player

NOTEBOOK = Path(__file__).parents[2] / "examples" / "study.ipynb"


def test_the_study_runs_and_its_objects_draw_themselves(tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("results"))
    with ScriptedServer(perfect_player) as server:
        first = notebook.cells[1]
        first.source = first.source.replace("hf:HuggingFaceTB/SmolLM2-135M-Instruct", server.spec())
        nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        out.data for cell in notebook.cells for out in cell.get("outputs", ()) if "data" in out
    ]
    assert sum("image/svg+xml" in data for data in shown) == 2  # the maze and the figure
    assert "<th>tiles_seen</th>" in shown[-1]["text/html"]
    assert len(server.requests) == 3 * 10 * 6 * 3
    assert (tmp_path / "runs/study/tiles-seen.pdf").read_bytes().startswith(b"%PDF")
