export { isTooBroad } from './layout';
