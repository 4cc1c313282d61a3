import { createRoot } from 'react-dom/client';
import { App } from './app/app';
import { connect } from './app/connect';
import { guardDoubleClicks } from './ui/double-press/clicks';
import { guardDoubleKeys } from './ui/double-press/keys';
import { spinTogether } from './ui/spin-together';
import './styles.css';

void connect();
spinTogether();
guardDoubleClicks();
guardDoubleKeys();
const root = document.getElementById('root');
if (root) createRoot(root).render(<App />);
