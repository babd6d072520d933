/** From a path on the kernel's machine to a path on the Jupyter server. */
import { PageConfig, PathExt } from '@jupyterlab/coreutils';

/** Where the server might have the file, likeliest first. */
export function serverPaths(path: string, directory: string | null, notebookPath: string): string[] {
  const root = serverRoot();
  const paths = [
    root === null ? null : relativePath(root, path),
    // A kernel starts in its notebook's folder. This also holds in a project that has been moved since.
    directory === null ? null : PathExt.join(PathExt.dirname(notebookPath), relativePath(directory, path)),
  ];
  return [...new Set(paths)].filter((path): path is string => path !== null && path.split('/')[0] !== '..');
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
