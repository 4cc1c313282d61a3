export { foundPath, ripgrep } from '../../workspaces/local/ripgrep';
