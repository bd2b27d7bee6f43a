"""The names that learning management systems and spreadsheets give to a class list's columns.

All are in the form of `normalize_column_name`.
"""

ADDRESS_NAMES = frozenset({
    "email", "emailaddress", "emailadresse", "mail", "studentemail", "adressedecourriel",
    "courriel", "correo", "direccióndecorreo",
})  # fmt: skip
USERNAME_NAMES = frozenset({
    "username", "login", "loginid", "sisloginid", "netid", "benutzername", "anmeldename",
    "nomdutilisateur", "nombredeusuario",
})  # fmt: skip
FIRST_NAME_NAMES = ("firstname", "givenname", "forename", "first", "vorname", "prénom", "nombre")
LAST_NAME_NAMES = (
    "lastname", "surname", "familyname", "last", "nachname", "nomdefamille", "apellidos",
    "apellido", "nom", "name",
)  # fmt: skip
FULL_NAME_NAMES = ("fullname", "studentname", "name", "student", "nom", "nombre")
#: The first cell of a row that describes no person.
NON_PERSON_NAMES = frozenset({"pointspossible", "studenttest", "teststudent"})
