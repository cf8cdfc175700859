/** The signed-in member of staff. The session itself is a cookie that scripts cannot read. */
import useSWR, { mutate } from "swr";
import { asProblem, Client, type Problem } from "../api/client";
import type { Staff } from "../api/types";

const SESSION = "/v1/desk/session";

function setStaff(staff: Staff | null) {
  void mutate(SESSION, staff, { revalidate: false });
}

/** Another site cannot make a browser send this header, which is what stops it from using the cookie. */
const OWN_PAGE = { "X-Requested-With": "counterhand" };
const entrance = new Client(OWN_PAGE);

export const client = new Client(OWN_PAGE, () => setStaff(null));

/** `null` when nobody is signed in. */
export function useStaff() {
  return useSWR<Staff | null, Problem>(SESSION, () =>
    entrance.get<Staff>(SESSION).catch((error) => (asProblem(error).status === 401 ? null : Promise.reject(error))),
  );
}

export async function signIn(name: string, password: string) {
  setStaff(await entrance.post<Staff>(SESSION, { name, password }));
}

export async function signOut() {
  await client.request("DELETE", SESSION);
  setStaff(null);
}
