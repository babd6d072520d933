/** From a path on the kernel's machine to a path on the Jupyter server. */
import { PageConfig, PathExt } from '@jupyterlab/coreutils';

/** Where the server might have the file, likeliest first. A stored report's project may have been moved or copied. */
export function serverPaths(
  path: string,
  directory: string | null,
  notebookPath: string,
  mayHaveMoved: boolean,
): string[] {
  const root = serverRoot();
  const absolute = root === null ? [] : [relativePath(root, path)];
  // A kernel starts in its notebook's folder, and many notebooks then change to a folder above it.
  const relative =
    directory === null
      ? []
      : foldersAbove(notebookPath).map(folder => PathExt.join(folder, relativePath(directory, path)));
  const paths = mayHaveMoved ? [...relative, ...absolute] : [...absolute, ...relative];
  return [...new Set(paths)].filter(path => path.split('/')[0] !== '..');
}

/** Nearest first. */
function foldersAbove(path: string): string[] {
  const folder = PathExt.dirname(path);
  return folder ? [folder, ...foldersAbove(folder)] : [''];
}

export function relativePath(directory: string, path: string): string {
  const rooted = (path: string) => '/' + path.replaceAll('\\', '/');
  return PathExt.relative(rooted(directory), rooted(path));
}

function serverRoot(): string | null {
  const root = PageConfig.getOption('serverRoot');
  if (root && !root.startsWith('~')) {
    return root;
  }
  // The server abbreviates a root in the home folder; jupyter-lsp, which JupyterLab requires, spells it out.
  const uri = PageConfig.getOption('rootUri');
  return uri ? decodeURIComponent(new URL(uri).pathname) : null;
}
